-- Stands between a survey and the engine. Only Ansible's facts of the host itself are read.

local engine = require "ansible.engine"
local problems = require "ansible.problems"
local real, environment = engine.runtime, engine.environment

local sandbox = {}

local function nothing() end

--- The files that are loaded from here on see these.
engine.runtime = setmetatable({ native = real.extend(real.native, { warn = nothing, print = nothing }) }, {
  __index = real,
})
engine.is_survey, environment.print = true, nothing

--- Has `wrapper` called in place of one of the front end's functions, and given that function first.
---@param owner table
---@param name string
---@param wrapper function
function sandbox.around(owner, name, wrapper)
  local original = assert(owner[name], name)
  owner[name] = function(...)
    return wrapper(original, ...)
  end
end

--- The parts of the runtime that are not in use: the survey's, or while that runs the script's.
local other = { calls = {}, used = { calls = 0, bytes = 0, blocks = 0 } }

local function swap()
  for _, name in ipairs { "ask", "calls", "used" } do
    real[name], other[name] = other[name], real[name]
  end
end

--- Runs `body` with the other parts.
---@param body function
---@return any
local function swapped(body, ...)
  swap()
  local _ <close> = setmetatable({}, { __close = swap })
  return (body(...))
end

local settled = 0

---@param kind string
---@param request any
---@return any
function other.ask(kind, request)
  while settled < #real.calls do
    settled = settled + 1
    real.calls[settled].outcome = real.calls[settled].outcome or engine.native.unknown_outcome()
  end
  if kind == "get" and request.is_try then
    local is_gathering = not request.can_wait and request.host == host.name
    return is_gathering and swapped(other.ask, kind, request) or { waits_on = request.source }
  elseif kind == "get" or kind == "assume" or kind == "end_plan" then
    problems.unknown(real.source())
  end
end

sandbox.run = swapped

return sandbox
