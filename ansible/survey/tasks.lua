-- A survey's look at the parts of a task that running it has not come to.

local Task = require "ansible.task"
local actions = require "ansible.actions"
local arguments = require "ansible.arguments"
local common = require "ansible.common"
local conditions = require "ansible.conditions"
local engine = require "ansible.engine"
local findings = require "ansible.survey.findings"
local frames = require "ansible.frames"
local jinja = require "ansible.survey.jinja"
local modules = require "ansible.modules"
local notifications = require "ansible.survey.notifications"
local plugins = require "ansible.survey.plugins"
local problems = require "ansible.problems"
local results = require "ansible.results"
local sandbox = require "ansible.survey.sandbox"
local sources = require "ansible.survey.sources"
local state = require "ansible.state"
local values = require "ansible.values"
local variables = require "ansible.variables"
local around = sandbox.around

around(Task, "new", function(new, ...)
  local trail = findings.trail()
  trail.task = new(...)
  return trail.task
end)

-- The variable becomes unknown, and its Jinja would never be seen.
around(Task, "set_variable", function(set_variable, task, name, value, ...)
  if task.frame.waits_on then
    jinja.look_at(task.frame, engine.native.data(value))
  end
  set_variable(task, name, value, ...)
end)

-- A module must not run with a value that it does not take.
around(arguments, "of", function(of, entry, frame, ...)
  local before = #findings.all
  local args, has_revealed = of(entry, frame, ...)
  return #findings.all > before and entry.action:find("include_") == nil and problems.unknown(frame.source) or args,
    has_revealed
end)

--- An error that the task or its block is written to survive is no mistake.
---@param task AnsibleTask
---@param problem Problem?
local function note(task, problem)
  local is_expected = task.ignores_errors or task.frame.is_rescued or task.entry.keywords.failed_when
  is_expected = is_expected or problem and state.makes_files and problem.message:find("there is no file `")
  if problem and problem.kind == "error" and task.no_log then
    problem = { kind = "error", message = "it has an error (hidden by no_log)" }
  end
  if problem and not (is_expected and problem.kind == "error") then
    findings.note_problem(
      engine.runtime.extend(problem, { message = problems.placed(task.frame.source, problem.message) })
    )
  end
end

---@param task AnsibleTask
---@param module AnsibleModule?
local function look_at_rest(task, module)
  local entry, frame = task.entry, task.frame
  note(task, (problems.catch(frames.refuse_unsupported, frame, frame.keywords, entry.strays)))
  note(task, (problems.catch(common.of, frame, entry)))
  for _, node in ipairs(frame.environment) do
    variables.evaluate(frame, node.data)
  end
  if not module then
    return type(entry.arguments) == "userdata" and jinja.look_at(frame, entry.arguments.data)
  end
  note(task, (problems.catch(arguments.of, entry, frame, module)))
  local _, written = problems.catch(arguments.written, entry, frame, module)
  local that, follow = written and written.that, not module.is_own and sources[entry.action:match("[^.]*$")]
  if that and that.node then
    problems.catch(conditions.test, frame, conditions.of(that.node))
  elseif written and follow and not task.continuation then
    note(task, (problems.catch(follow, task, written)))
  end
end

---@param task AnsibleTask
local function look_at_verdicts(task)
  local own = task.entry.keywords
  for _, name in ipairs { "changed_when", "failed_when", "until" } do
    if own[name] then
      local names = own.register and { [own.register.written] = values.unknown(task.frame.source) } or {}
      note(task, (problems.catch(conditions.test, frames.with_data(task.frame, names), conditions.of(own[name]))))
    end
  end
end

---@param task AnsibleTask
local function look_at(task)
  local entry, problem = task.entry, task.problem
  ---@type AnsibleModule?
  local module = task.module or modules.find(entry.action)
  local file = not (module and module.is_own) and plugins.find_module(entry.action, task.frame)
  if file then
    local message = "%s: the module `%s` is not supported; it is a Python plugin, in %s; %s"
    findings.note(message:format(entry.source, entry.action, file, modules.ADVICE), true)
    module = nil
  else
    note(task, problem)
  end
  if problem or file then
    look_at_rest(task, module)
  end
  look_at_verdicts(task)
  if task.frame.keywords.notify and not task.is_unchanging then
    notifications.of_task(task.frame)
  end
end

around(actions, "run", function(run, entry, frame, turn)
  local skipped, unknown = state.tasks_skipped, results.fixed(values.unknown(frame.source))
  local function register(result)
    turn.register(result or unknown)
  end
  local problem, continuation = problems.catch(run, entry, frame, engine.runtime.extend(turn, { register = register }))
  local task = assert(findings.trail().task)
  if problem then
    task.problem, state.on_failure = task.problem or problem, nil
    register()
  end
  if state.tasks_skipped == skipped then
    look_at(task)
  end
  return continuation
end)
