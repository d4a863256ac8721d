-- For following a script past facts that are yet to be read, only to learn what else it will read. Each such fact is
-- a guess that takes any use, and a call that cannot take it is left out.

---@type Runtime
local runtime = ...

-- A loop such as `while node do node = node.next end` never ends on a guess.
local MOST_USES = 10000

local guess, uses, has_guessed = {}, 0, false

---@param value any
---@return fun(): any
local function giving(value)
  return function()
    uses = uses + 1
    if uses > MOST_USES then
      error("the script cannot be followed on a guess", 0)
    end
    return value
  end
end

local itself = giving(guess)
local metatable = {
  not_data = "it is a guess",
  __len = giving(0),
  __tostring = giving "?",
  __lt = giving(false),
  __le = giving(false),
  -- A list is taken to be empty.
  __index = function(_, key)
    return type(key) ~= "number" and itself() or nil
  end,
  __newindex = itself,
}
for event in ("call concat add sub mul div idiv mod pow unm band bor bxor bnot shl shr"):gmatch("%a+") do
  metatable["__" .. event] = itself
end
setmetatable(guess, metatable)

local ask, conceal, declare = runtime.ask, runtime.conceal, runtime.declare

---@param value any
---@return any
function runtime.conceal(value)
  return has_guessed and runtime.kind(value) == "unknown" and guess or conceal(value)
end

---@param request string
---@return any
function runtime.ask(request, ...)
  if request == "end_plan" and has_guessed then
    error("the call needs a fact that is yet to be read", 0)
  end
  local answer = ask(request, ...)
  for _, value in ipairs(request == "get" and (...).can_wait and answer or {}) do
    has_guessed = has_guessed or runtime.kind(value) == "unknown"
  end
  return answer
end

---@return Result
function runtime.declare(...)
  local has_declared, result = runtime.pcall(declare, ...)
  return has_declared and result or has_guessed and itself() or error(result, 0)
end
