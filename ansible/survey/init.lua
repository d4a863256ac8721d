-- A survey follows a playbook with the code that runs it, in an instance of the front end of its own. No call reaches
-- the engine, every result is unknown, and a problem is noted where it would end a run. It also takes the ways that a
-- plan does not: `rescue`, handlers, and each file that an include could name.

local sandbox = require "ansible.survey.sandbox"

local conditions = require "ansible.conditions"
local engine = require "ansible.engine"
local findings = require "ansible.survey.findings"
local frames = require "ansible.frames"
local gathering = require "ansible.facts"
local notifications = require "ansible.survey.notifications"
local play_hosts = require "ansible.play_hosts"
local plays = require "ansible.plays"
local plugins = require "ansible.survey.plugins"
local problems = require "ansible.problems"
local refusals = require "ansible.refusals"
local roles = require "ansible.roles"
local runner = require "ansible.runner"
local script_roles = require "ansible.script_roles"
local settings = require "ansible.survey.settings"
local sources = require "ansible.survey.sources"
local state = require "ansible.state"
local variables = require "ansible.variables"
local around, environment = sandbox.around, engine.environment
require "ansible.survey.tasks"

--- In a `rescue`, the line of its block.
---@type string?
local rescued

---@param body function
---@param clauses { rescue: function?, always: function? }
function environment.try(body, clauses)
  local outer, block = rescued, engine.runtime.source()
  findings.attempt(body)
  if clauses.rescue then
    rescued = findings.doubt(block, "if a task of the block at " .. block .. " fails")
    findings.attempt(clauses.rescue)
    rescued = outer
  end
  if clauses.always then
    findings.attempt(clauses.always)
  end
end

around(runner, "run", function(run, entries, frame)
  frame = rescued and not frame.waits_on and frames.with(frame, { waits_on = rescued }) or frame
  for _, entry in ipairs(entries) do
    findings.within({ key = refusals.key(entry, frame), frame = frame }, run, { entry }, frame)
  end
end)

for _, name in ipairs { "announce", "declare_handlers" } do
  around(runner, name, function(original, entries, frame)
    for _, entry in ipairs(entries) do
      findings.within({ frame = frame }, original, { entry }, frame)
    end
  end)
end

around(refusals, "note_task", function(_, _, _, is_left_out)
  findings.trail().is_skipped = is_left_out
end)

-- The other roles of a list are still followed.
around(roles, "use_of_item", function(use_of_item, node, outer)
  local empty = engine.native.data {}
  local missing = { role = { full_name = "", defaults = empty, vars = empty }, dependencies = {} }
  return findings.attempt(use_of_item, node, outer) or missing
end)

for _, name in ipairs { "announce", "run" } do
  around(roles, name, function(original, use, ...)
    if use.frame then
      plugins.add_folder(use.role.path)
      findings.within({ frame = use.frame }, original, use, ...)
    end
  end)
end

--- Those that a play has left unread for want of a fact.
---@param play Entry
---@param outer Frame
local function look_at_vars_files(play, outer)
  local cause = state.lacks_variables
  local task = { entry = { keywords = {} }, frame = frames.with(outer, { waits_on = cause }) }
  for _, item in ipairs(gathering.unread[cause] and conditions.of(play.keywords.vars_files) or {}) do
    for _, name in ipairs(conditions.of(item)) do
      if variables.evaluate(outer, name.data).kind == "unknown" then
        findings.within(
          { frame = task.frame },
          sources.include_vars,
          task,
          { file = { data = name.data, node = name } }
        )
      end
    end
  end
end

around(play_hosts, "run", function(run, play, frame, ...)
  plugins.add_folder(frame.play.folder)
  findings.attempt(run, play, frame, ...)
  notifications.flush()
  look_at_vars_files(play, frame)
end)

around(plays, "run_playbook", findings.attempt)

around(problems, "unsupported_part", function(original, ...)
  findings.attempt(original, ...)
end)

---@class Survey
local survey = { findings = findings.all }

function survey.playbook()
  sandbox.run(function()
    settings.look()
    plays.run_playbook(engine.native.script)
  end)
end

---@param args table
---@param lines string[]
function survey.role(args, lines)
  sandbox.run(function()
    plugins.add_folder(engine.runtime.native.folder)
    findings.attempt(script_roles.run, args, lines)
    notifications.flush()
  end)
end

return survey
