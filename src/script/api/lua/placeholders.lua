-- For finding out whether a script's error comes from a fact that is absent for now. The script is evaluated again with
-- a placeholder for each such fact. If it meets the same error without having used one, the error is its own.

---@type Runtime, table
local runtime, script_globals = ...

---@return any never
local function used()
  error("what happens here may depend on a fact that is absent for now", 0)
end

local metatable = { __index = used, __len = used, __pairs = used, __tostring = used, not_data = "it is a placeholder" }
local reveal, has_given_one = runtime.conceal, false

---@param value any
---@return any
function runtime.conceal(value)
  if runtime.kind(value) ~= "unknown" then
    return reveal(value)
  end
  has_given_one = true
  return setmetatable({}, metatable)
end

-- These take a table without an error, and ask no metamethod.
for _, name in ipairs { "type", "tonumber", "next", "rawequal", "rawget", "rawlen" } do
  local inspect = _G[name]
  script_globals[name] = function(...)
    local first, second = ...
    if getmetatable(first) == metatable or getmetatable(second) == metatable then
      used()
    end
    return inspect(...)
  end
end

-- An error that the script catches may have been such a use.
for name, protected_call in next, { pcall = pcall, xpcall = xpcall } do
  script_globals[name] = function(...)
    local results = table.pack(protected_call(...))
    if has_given_one and not results[1] then
      used()
    end
    return table.unpack(results, 1, results.n)
  end
end

-- The script's files are loaded so that each key, and each side of a comparison, meets this first.
local operand = {}
rawset(_G, "__operand", operand)
setmetatable(operand, {
  __bor = function(left, right)
    local value = right
    if rawequal(right, operand) then
      value = left
    end
    return getmetatable(value) == metatable and used() or value
  end,
})
