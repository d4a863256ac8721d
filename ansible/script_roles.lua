-- `ansible.role { ... }` in a Lua script. All such calls are as one play that lists the roles.

local engine = require "ansible.engine"
local frames = require "ansible.frames"
local gathering = require "ansible.facts"
local inclusions = require "ansible.inclusions"
local lockstep = require "ansible.lockstep"
local others = require "ansible.others"
local postponed = require "ansible.postponed"
local progress = require "ansible.progress"
local refusals = require "ansible.refusals"
local roles = require "ansible.roles"
local state = require "ansible.state"
local usage = require "ansible.usage"
local values = require "ansible.values"
local native, runtime = engine.native, engine.runtime

local script_roles = {}

script_roles.arguments = {
  role = { "string", required = true },
  vars = { "table" },
  tasks_from = { "string" },
}

---@type Frame?
local outermost

--- Lua has one `{}` for both, and a role's lists are the more often emptied.
---@param vars table
---@param role Role
---@return Data
local function parameters(vars, role)
  local params = native.data(next(vars) and vars or {})
  for _, name in ipairs(params:keys()) do
    local default, value = role.defaults:get(name), assert(params:get(name))
    if value.kind == "map" and not value:keys()[1] and not (default and default.kind == "map") then
      params:set(name, native.list {})
    end
  end
  return params
end

---@param args table
---@param lines string[] The call's line, and those that lead to it.
function script_roles.run(args, lines)
  outermost = outermost or frames.of_play(runtime.native.folder, lines[1])
  local params, frame = native.data {}, frames.with_data(outermost, others.play_variables())
  frame.source, frame.callers = lines[1], { table.unpack(lines, 2) }
  frame.tags, frame.params = runtime.scope.settings.tags, { params }
  frame.is_rescued, frame.is_in_try = runtime.is_inside "try", runtime.is_inside "try"
  frame.play.is_over, frame.waits_on = nil, runtime.scope.waits_on
  local use = roles.use(args.role, { tasks_from = args.tasks_from, allow_duplicates = true }, frame)
  params:merge(parameters(args.vars or {}, use.role))
  state.uses = usage.of_role(args.role, frame)
  inclusions.run_for_script(lines, function()
    lockstep.start(lines[1])
    roles.announce(use, roles.are_public())
    if not state.has_gathered then
      gathering.gather(lines[1])
    end
    progress.within(1, roles.run, use)
    postponed.finish(frame.play)
    lockstep.finish(frame)
  end)
end

---@param given table
---@return Result
function script_roles.call(given)
  runtime.forbid_under_pcall "ansible.role"
  if runtime.is_inside("owned", "handler") then
    runtime.raise "ansible.role cannot be inside a handler, nor in owned, which would remove what a skipped task made"
  end
  local args, common = runtime.check_call("ansible.role", script_roles.arguments, given, runtime.common_arguments)
  runtime.complete("ansible.role", script_roles.arguments, args)
  local lines = values.joined(runtime.native.callers())
  return with(common, function()
    if not (runtime.scope.is_skipped or refusals.survey("role", args, lines)) then
      script_roles.run(args, lines)
    end
  end)
end

return script_roles
