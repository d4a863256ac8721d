-- For finding out whether a script's error comes from a fact that is absent for now. The script is evaluated again with
-- a placeholder for each such fact. If it meets the same error without having used one, the error is its own.

---@type Runtime, table
local runtime, script_globals = ...

---@return any never
local function used()
  error("what happens here may depend on a fact that is absent for now", 0)
end

local metatable = { __index = used, __len = used, __pairs = used, __tostring = used, not_data = "it is a placeholder" }
local reveal = runtime.conceal

---@param value any
---@return any
function runtime.conceal(value)
  return runtime.kind(value) == "unknown" and setmetatable({}, metatable) or reveal(value)
end

-- These two take any value without an error.
for name, inspect in next, { type = type, tonumber = tonumber } do
  script_globals[name] = function(value, ...)
    return getmetatable(value) == metatable and used() or inspect(value, ...)
  end
end

-- An error that the script catches may have been such a use.
for name, protected_call in next, { pcall = pcall, xpcall = xpcall } do
  script_globals[name] = function(...)
    local results = table.pack(protected_call(...))
    return results[1] or used(), table.unpack(results, 2, results.n)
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
