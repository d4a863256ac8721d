-- `require`, in Lua so that a module can wait for the engine while it loads.
local native = ...
local loaded, loading = {}, {}
local finish = setmetatable({}, {
  __close = function()
    table.remove(loading)
  end,
})

---@param name string A module below the script's folder, such as "roles.web".
---@return any
return function(name)
  if type(name) ~= "string" then
    error('`require` takes the name of a module, such as "roles.web"', 2)
  end
  local file = native.find_module(name)
  if loaded[file] ~= nil then
    return loaded[file]
  end
  for place, other in ipairs(loading) do
    if other == file then
      local circle = table.concat(loading, " -> ", place) .. " -> " .. file
      error("modules require each other in a circle: " .. circle .. "; move what they share to a new file", 2)
    end
  end
  loading[#loading + 1] = file
  local _ <close> = finish
  local module = native.load_module(file)(name, file)
  loaded[file] = module == nil or module
  return loaded[file]
end
