-- Why a task does not come to its end. Each is raised as a Lua error, and `actions.lua` decides what follows.

local engine = require "ansible.engine"

---@class Problem
---@field kind "error"|"failure"|"unsupported"|"unknown"
---@field message string For "unknown", the line that it waits on.

local problems = {}

local metatable = {
  __tostring = function(problem)
    return problem.message
  end,
}

---@param source string
---@param message string
---@return string
function problems.placed(source, message)
  return message:find("^[^\n]-:%d+: ") and message or source .. ": " .. message
end

---@param kind string
---@param message string
---@return any never
local function raise(kind, message)
  error(setmetatable({ kind = kind, message = message }, metatable), 0)
end

--- The playbook is wrong, as with an undefined variable.
---@param source string
---@param message string
---@return any ... Never.
function problems.error(source, message)
  return raise("error", problems.placed(source, message))
end

--- The task fails on this host.
---@param message string
---@return any never
function problems.failure(message)
  return raise("failure", message)
end

--- Ansible would do something that we do not. Nothing takes this, neither `ignore_errors` nor `rescue`.
---@param source string
---@param what string
---@param advice string?
---@return any never
function problems.unsupported(source, what, advice)
  return raise("unsupported", ("%s: %s is not supported%s"):format(source, what, advice or ""))
end

--- The same for one of a task's keywords or arguments. A survey goes on to the others.
---@param source string
---@param what string
---@param advice string?
function problems.unsupported_part(source, what, advice)
  problems.unsupported(source, what, advice)
end

--- Whether an error of Jinja is about what we lack.
---@param message string
---@return boolean
function problems.says_unsupported(message)
  return (message:find(" not supported") or message:find("there is no filter `") or message:find("there is no test `"))
    ~= nil
end

--- For an error of Jinja.
---@param source string
---@param message string
---@return any never
function problems.of_jinja(source, message)
  return raise(problems.says_unsupported(message) and "unsupported" or "error", problems.placed(source, message))
end

--- The task needs what only execution gives.
---@param cause string
---@return any never
function problems.unknown(cause)
  return raise("unknown", cause)
end

---@param has_ended boolean
---@param ... any
---@return Problem?, any ...
local function problem_or_results(has_ended, ...)
  local raised = ...
  if has_ended then
    return nil, ...
  elseif getmetatable(raised) == metatable then
    return raised
  end
  local message = type(raised) == "userdata" and engine.native.message(raised) or tostring(raised)
  return setmetatable({ kind = "error", message = message }, metatable)
end

--- Calls `body`, and gives its problem, or else nil and its results. An operation's complaint counts as an error.
---@param body function
---@return Problem?, any ...
function problems.catch(body, ...)
  return problem_or_results(engine.runtime.pcall(body, ...))
end

return problems
