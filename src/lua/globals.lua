-- Globals in two layers: the tool's, and above them a script's own. A script that assigns
-- `version` or `files` then changes nothing for the operations that it calls.
local native = ...
local shared, own, declared, resolver = _G, {}, {}, {}

-- Helpers take from these what is safe.
local hidden = { os = os, load = load }
for _, name in ipairs { "os", "load", "loadfile", "dofile", "coroutine", "print" } do
  shared[name] = nil
end

---@return string[]
local function known_names()
  local names = {}
  for _, layer in ipairs { shared, own } do
    for name in next, layer do
      names[#names + 1] = type(name) == "string" and name or nil
    end
  end
  for _, name in ipairs(resolver.names and resolver.names() or {}) do
    names[#names + 1] = name
  end
  return names
end

setmetatable(shared, {
  __index = function(_, name)
    if type(name) ~= "string" then
      return nil
    end
    local value = native.helper(name, native, hidden, own)
    if value ~= nil then
      shared[name] = value
    elseif resolver.resolve then
      value = resolver.resolve(name)
    end
    if value == nil and not declared[name] then
      error(native.undefined(name, known_names()), 2)
    end
    return value
  end,
})

own._G = own
setmetatable(own, {
  __index = shared,
  __newindex = function(_, name, value)
    declared[name] = true
    rawset(own, name, value)
  end,
})

return own, resolver
