-- Runs one task for one item: its condition, its module, its tries, and what follows from a problem.

local Task = require "ansible.task"
local arguments = require "ansible.arguments"
local common = require "ansible.common"
local conditions = require "ansible.conditions"
local engine = require "ansible.engine"
local frames = require "ansible.frames"
local handlers = require "ansible.handlers"
local host_paths = require "ansible.host_paths"
local modules = require "ansible.modules"
local problems = require "ansible.problems"
local results = require "ansible.results"
local state = require "ansible.state"
local values = require "ansible.values"
local variables = require "ansible.variables"
local verdicts = require "ansible.verdicts"
local runtime = engine.runtime

local actions = {}

--- Stands in the plan for the calls of a task that cannot be worked out yet.
local UNDECIDED = operation {
  plan = function() end,
}

---@param task AnsibleTask
---@param cause string
local function add_undecided(task, cause)
  local given = { name = task.label, _notify = not task.is_unchanging and task.notify or nil }
  local name = "ansible." .. task.entry.action:match("[^.]*$")
  common.within(
    task.frame,
    task.layer,
    runtime.within,
    { waits_on = cause },
    runtime.declare,
    name,
    UNDECIDED,
    given,
    true
  )
  state.unchanging[runtime.calls[#runtime.calls]] = task.is_unchanging or nil
end

---@param task AnsibleTask
---@return AnsibleModule
local function find_module(task)
  local entry, name = task.entry, task.entry.action --[[@as string]]
  if name:find("{{", 1, true) then
    name = values.text(variables.evaluate(task.frame, engine.native.expression(entry.source, name))) or name
  end
  local module = modules.find(name)
  if module then
    return module
  end
  local hint = runtime.native.suggestion(name:match("[^.]*$"), runtime.keys(modules.built_in_names()))
  return problems.unsupported(entry.source, ("the module `%s`"):format(name), "; " .. modules.ADVICE .. hint)
end

--- A name that cannot be evaluated is shown as it was written, as in Ansible, and so is one with a secret.
---@param task AnsibleTask
---@param item string?
local function set_label(task, item)
  local node = task.entry.keywords.name
  local problem, name = problems.catch(function()
    local data = node and variables.evaluate(task.frame, node.data)
    return data and not data:holds_secret() and values.text(data) or nil
  end)
  name = name or node and tostring(node.written)
  task.label = name and item and not task.no_log and ("%s (%s)"):format(name, item) or name
  if problem and problem.kind == "unknown" and not task.module.reads_only then
    task.frame = frames.with(task.frame, { waits_on = task.frame.waits_on or problem.message, is_repeated = true })
  end
end

---@param task AnsibleTask
local function set_async(task)
  local own = task.entry.keywords
  local seconds = frames.number(task.frame, own.async) or 0
  if seconds > 0 then
    task.async, task.polls = seconds, frames.number(task.frame, own.poll) ~= 0
    if not (task.polls or task.module.runs_in_background) then
      task:unsupported(("`poll: 0` for `%s`"):format(task.entry.action), "leave it out, and the task is waited for")
    end
  end
end

---@param task AnsibleTask
---@param args table
local function run_module(task, args)
  task.calls, task.fields, task.failure = {}, {}, nil
  local problem, fields = problems.catch(common.within, task.frame, task.layer, function()
    return task.module.run(host_paths.of(task, args), task)
  end)
  if problem and problem.kind ~= "failure" then
    error(problem, 0)
  end
  task.fields, task.failure = fields or task.fields, problem and problem.message
  local returned = task.fields.ansible_facts
  for name, value in pairs(type(returned) == "table" and returned or {}) do
    task:set_variable(name, value, state.facts)
  end
end

---@param task AnsibleTask
---@param test fun(outcome: table): boolean
---@return boolean
local function any_call(task, test)
  for _, call in ipairs(task.calls) do
    if test(runtime.outcome_of(call)) then
      return true
    end
  end
  return false
end

---@param outcome table
---@return boolean
local function has_failed(outcome)
  return outcome.failed == true
end

---@param outcome table
---@return boolean
local function may_execute(outcome)
  return outcome.executed ~= false
end

--- Waits in a run, and has the host read anew.
---@param frame Frame
---@param seconds number
function actions.sleep(frame, seconds)
  if not (runtime.native.planning or runtime.is_outside_undo()) then
    common.within(frame, {}, function()
      host:refresh()
      host:get(facts.server.command("sleep " .. seconds))
      host:refresh()
    end)
  end
end

--- The engine has tried each call again already. This is for a task that only reads, or whose `until` needs more than a
--- command's output.
---@param task AnsibleTask
---@param args table
---@return LazyResult result
---@return table said
local function run_tries(task, args)
  local retries, delay = verdicts.retries(task)
  while true do
    run_module(task, args)
    local result, said = verdicts.apply(task)
    if retries == 0 or task.fields.skipped or verdicts.is_done(task, result) ~= false then
      return result, said
    elseif task.is_planning and not any_call(task, has_failed) then
      if task.module.reads_only then
        add_undecided(task, task.frame.source)
      end
      problems.unknown(task.frame.source)
    elseif task.tries > retries or any_call(task, has_failed) then
      task.tries, said.failed = retries, true
      task.failure = task.failure or "`until` did not come true"
      return result, said
    end
    task.tries = task.tries + 1
    actions.sleep(task.frame, delay)
  end
end

--- `changed_when` and `check_mode` can call a task changed that ran nothing, as is done to notify a handler.
---@param task AnsibleTask
---@param changed any
local function report_change(task, changed)
  if changed and (task.check_mode or not any_call(task, may_execute)) then
    task.frame = frames.with(task.frame, { waits_on = task.frame.waits_on or values.cause(changed) })
    task.judge, task.check_mode = nil, nil
    common.within(task.frame, task.layer, task.call, task, "server.shell", { commands = "true", _refresh = {} })
  end
end

---@param task AnsibleTask
---@param result LazyResult
local function check_handlers(task, result)
  local changed = task.missing_handler and result().changed
  if not changed then
    return
  end
  local message = ("it notifies `%s`, and no handler has that name"):format(task.missing_handler)
  local is_fatal = values.boolean_setting("error_on_missing_handler", true)
  if changed == true and is_fatal then
    problems.error(task.frame.source, message)
  else
    runtime.native.warn(problems.placed(task.frame.source, message))
  end
end

---@param task AnsibleTask
---@param item string? What the label shows of a loop's item.
---@return LazyResult
local function attempt(task, item)
  local entry = task.entry
  local verdict, detail = conditions.test(task.frame, task.frame.when)
  if verdict == false then
    state.tasks_skipped = state.tasks_skipped + 1
    return results.skipped(detail)
  elseif detail and runtime.native.only_handlers and runtime.is_inside "handler" and not task.is_planning then
    problems.unknown(detail)
  end
  task.frame = frames.with(task.frame, {
    waits_on = task.frame.waits_on or detail,
    is_conditional = task.frame.is_conditional or conditions.follow_tasks(task.frame.when),
  })
  task.module, state.tasks_run = find_module(task), state.tasks_run + 1
  set_label(task, item)
  frames.refuse_unsupported(task.frame, task.frame.keywords, entry.strays)
  task.notify, task.missing_handler = handlers.notified(task.frame)
  handlers.note_register(task.notify, entry.keywords.register)
  task.judges_failure = task.judges_failure
    or task.notify ~= nil and (task.ignores_errors or task.frame.is_rescued) == true
  task.is_unchanging = verdicts.in_advance(task, "changed_when") == false
  task.check_mode = frames.boolean(task.frame, task.frame.keywords.check_mode)
  task.layer = common.of(task.frame, entry)
  task.layer._no_log = task.no_log or nil
  set_async(task)
  task.judge = function(args)
    return verdicts.arguments(task, args)
  end
  task.args, task.has_revealed = arguments.of(entry, task.frame, task.module)
  if task.has_revealed then
    task.layer._diff = false
  end
  local result, said = run_tries(task, task.args)
  local failed = said.failed
  if failed == nil then
    failed = task.failure ~= nil or task.fields.failed == true or task.judges_failure and result().failed
  end
  if failed == true then
    task.result = result
    problems.failure(not said.failed and task.failure or verdicts.explain(result()))
  end
  local changed = said.changed
  if task.check_mode then
    changed = task.notify and result().changed
  end
  report_change(task, changed)
  check_handlers(task, result)
  local cause = task.frame.waits_on or task.is_planning and task.fields.other_fields and task.frame.source
  return cause and results.fixed(values.unknown(cause)) or result
end

--- What a plan makes of a task that it cannot follow.
---@param task AnsibleTask
---@param cause string
---@param is_undecided boolean It may make calls that are not known.
---@return LazyResult
local function give_up(task, cause, is_undecided)
  local module = task.module or modules.find(task.entry.action) or {}
  if not task.is_planning and not runtime.is_outside_undo() then
    runtime.ask("fail", ("%s: it needs what %s gives, which this run does not have"):format(task.frame.source, cause))
  elseif is_undecided and not module.reads_only then
    task.label = task.label or task.entry.keywords.name and tostring(task.entry.keywords.name.written)
    add_undecided(task, cause)
  end
  local names = module.facts
  if type(names) == "function" then
    names = task.args and names(task.args) or true
  end
  for _, name in ipairs(type(names) == "table" and names or {}) do
    state.assign(state.facts, name, values.unknown(cause))
  end
  state.lacks_variables = state.lacks_variables or names == true and cause or nil
  return results.fixed(values.unknown(task.frame.source))
end

---@param task AnsibleTask
---@param message string
---@return LazyResult
local function failed_result(task, message)
  task.failure = task.failure or not task.result and message or nil
  return task.result or function()
    return results.of(task)
  end
end

--- In a plan, the line without which a problem is not sure to come about.
---@param task AnsibleTask
---@param problem Problem
---@return string?
local function doubt(task, problem)
  if problem.kind == "unknown" then
    return problem.message
  elseif runtime.is_outside_undo() or task.has_unknown then
    return task.frame.source
  end
  local gap = problem.kind == "error" and state.lacks_variables or problem.kind == "failure" and state.relies_on
  gap = gap or problem.message:find("there is no file `") and state.makes_files
  return task.frame.waits_on or task.is_planning and gap or nil
end

---@param task AnsibleTask
---@param problem Problem
---@return LazyResult
local function recover(task, problem)
  local frame, cause = task.frame, doubt(task, problem)
  local shown = problems.placed(frame.source, task.no_log and "it failed (hidden by no_log)" or problem.message)
  if problem.kind == "unsupported" then
    error(problem, 0)
  elseif cause then
    return give_up(task, cause, problem.kind ~= "failure")
  elseif task.ignores_errors then
    if not any_call(task, has_failed) then
      runtime.native.print(shown .. " (ignored)")
    end
    return failed_result(task, problem.message)
  elseif problem.kind == "error" and task.is_planning and not frame.is_rescued then
    error(shown, 0)
  end
  task.failure = task.failure or not task.result and problem.message or nil
  return runtime.ask("fail", shown)
end

--- A `no_log` that cannot be evaluated counts as true.
---@param frame Frame
---@return boolean
local function is_hidden(frame)
  local problem, hides = problems.catch(frames.boolean, frame, frame.keywords.no_log)
  if hides == nil then
    hides = values.boolean_setting("no_log", false)
  end
  return problem ~= nil or hides or runtime.scope.settings.no_log
end

---@class Turn
---@field register fun(result: LazyResult)
---@field item string? What the label shows of a loop's item.
---@field problem Problem? What the loop itself came to.

--- Gives what an include has to run.
---@param entry Entry
---@param frame Frame
---@param turn Turn
---@return function? continuation
function actions.run(entry, frame, turn)
  local task = Task.new(entry, frame)
  state.on_failure = function(message)
    local result = failed_result(task, message)
    turn.register(result)
    return { task = { name = task.label or "", action = entry.action }, result = result }
  end
  task.ignores_errors = select(2, problems.catch(frames.boolean, frame, frame.keywords.ignore_errors))
  task.no_log = is_hidden(frame)
  local problem, result = turn.problem, nil
  if not problem then
    problem, result = problems.catch(attempt, task, turn.item)
  end
  task.problem = problem
  result = problem and recover(task, problem) or result
  -- The tasks below a failure must not set variables that a `rescue` would see.
  if frame.is_in_try then
    runtime.ask "settle"
  end
  state.on_failure = nil
  turn.register(result)
  return task.continuation
end

return actions
