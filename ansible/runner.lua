-- Runs lists of tasks and blocks, in order.

local actions = require "ansible.actions"
local arguments = require "ansible.arguments"
local common = require "ansible.common"
local conditions = require "ansible.conditions"
local engine = require "ansible.engine"
local frames = require "ansible.frames"
local handlers = require "ansible.handlers"
local inclusions = require "ansible.inclusions"
local lockstep = require "ansible.lockstep"
local loops = require "ansible.loops"
local modules = require "ansible.modules"
local problems = require "ansible.problems"
local progress = require "ansible.progress"
local refusals = require "ansible.refusals"
local results = require "ansible.results"
local state = require "ansible.state"
local values = require "ansible.values"
local variables = require "ansible.variables"
local runtime = engine.runtime

--- What a static import stands for.
---@class Import
---@field entries Entry[]?
---@field frame Frame?
---@field announce function? For a role.
---@field run function?

local runner = {}

---@param entry Entry
---@return fun(result: LazyResult)
local function registrar(entry)
  local node = entry.keywords.register
  if node and not (type(node.written) == "string" and node.written or ""):find("^[%a_][%w_]*$") then
    problems.error(node.source, "`register` takes a variable's name, of letters, digits and `_`")
  end
  return function(result)
    if node then
      state.assign(state.set, node.written, variables.lazy(result), result)
    end
  end
end

--- A host that a `rescue` lets go on has run the items after one that fails, as in Ansible. Any other stops there.
---@param frame Frame
---@param body function
---@return { task: table, message: string }? failure
local function run_turn(frame, body)
  if not frame.is_rescued then
    return body()
  end
  runtime.ask "settle"
  local message = runtime.attempt({ kind = "with" }, body)
  local failed = message and state.on_failure and state.on_failure(message) or {}
  state.on_failure = nil
  return message and { task = failed.task, message = message } or nil
end

---@param entry Entry
---@param frame Frame
---@param loop Loop
---@return function[] continuations
local function run_loop(entry, frame, loop)
  local register, turns, continuations = registrar(entry), {}, {}
  local whole = loop.waits_on and results.fixed(values.unknown(frame.source)) or results.of_loop(turns)
  local first_failure
  if loop.waits_on then
    frame = frames.with(frame, { waits_on = frame.waits_on or loop.waits_on, is_repeated = true })
  end
  if frame.keywords.notify then
    local all = {}
    for index = 1, #loop.items do
      all[index] = frames.with_data(frame, loops.variables(loop, index))
    end
    frame = frames.with(frame, { topics = handlers.topics_of_loop(all) })
  end
  for index = 1, #loop.items do
    local names = loops.variables(loop, index)
    local inner = frames.with_data(frame, names)
    if index > 1 and loop.pause then
      actions.sleep(frame, loop.pause)
    end
    local turn = { item = loops.label(loop, index, inner) }
    function turn.register(result)
      turns[index] = results.of_item(result, names)
      register(state.on_failure and whole or turns[index])
    end
    local failure = run_turn(frame, function()
      continuations[#continuations + 1] = actions.run(entry, inner, turn)
    end)
    first_failure = first_failure or failure
    local is_over, cause = conditions.test(inner, conditions.of(loop.break_when))
    if loop.break_when and is_over then
      break
    elseif is_over == nil then
      frame = frames.with(frame, { waits_on = frame.waits_on or cause })
    end
  end
  register(whole)
  if first_failure then
    state.on_failure = function()
      return { task = first_failure.task, result = whole }
    end
    runtime.ask("fail", first_failure.message)
  end
  return continuations
end

--- A loop need not be defined for a task that is skipped.
---@param entry Entry
---@param frame Frame
---@param problem Problem
---@return boolean is_skipped
local function run_without_loop(entry, frame, problem)
  local _, verdict, detail = problems.catch(conditions.test, frame, frame.when)
  if verdict == false then
    registrar(entry)(results.skipped(detail))
    return true
  end
  frame = frames.with(frame, { waits_on = frame.waits_on or verdict == nil and detail or nil })
  actions.run(entry, frame, { register = registrar(entry), problem = problem })
  return false
end

---@param entry Entry
---@param frame Frame
---@return function[] continuations
---@return boolean is_skipped
local function run_items(entry, frame)
  local skipped = state.tasks_skipped
  if not entry.keywords.loop then
    return { actions.run(entry, frame, { register = registrar(entry) }) }, state.tasks_skipped > skipped
  end
  local problem, loop = problems.catch(loops.of, entry, frame)
  if problem then
    return {}, run_without_loop(entry, frame, problem)
  end
  return run_loop(entry, frame, loop), state.tasks_skipped - skipped == #loop.items
end

---@param entry Entry
---@param outer Frame
local function run_task(entry, outer)
  local frame, continuations, is_skipped = frames.enter(outer, entry), {}, true
  frame.outer = outer
  if runtime.is_inside "handler" or frames.is_selected(frame) then
    lockstep.run(entry, frame, function(inner)
      continuations, is_skipped = run_items(entry, inner)
    end)
    refusals.note_task(entry, frame, is_skipped)
    inclusions.run(entry, continuations)
  end
end

--- Registers the task that has failed, if that is still to do.
---@param frame Frame
---@return Frame
local function after_failure(frame)
  local failed = runtime.scope.failure and state.on_failure and state.on_failure(runtime.scope.failure)
  state.on_failure = nil
  if failed then
    state.assign(state.set, "ansible_failed_task", failed.task)
    state.assign(state.set, "ansible_failed_result", variables.lazy(failed.result), failed.result)
  end
  return frames.with(frame, { is_in_try = true })
end

---@param entry Entry
---@param outer Frame
local function run_block(entry, outer)
  local frame = frames.enter(outer, entry)
  frames.refuse_unsupported(frame, {}, entry.strays)
  if not (entry.rescue or entry.always) then
    return runner.run(entry.block, frame)
  end
  local clauses = {}
  for index, name in ipairs { "rescue", "always" } do
    clauses[name] = entry[name]
      and function()
        progress.within(index + 1, runner.run, entry[name], after_failure(frame))
      end
  end
  common.within(frame, {}, try, function()
    local inner = frames.with(frame, { is_in_try = true, is_rescued = entry.rescue and true or nil })
    progress.within(1, runner.run, entry.block, inner)
  end, clauses)
end

---@param entry Entry
---@param outer Frame
---@return Import?
local function import_of(entry, outer)
  local module = entry.action and modules.find(entry.action)
  if not (module and module.import) then
    return nil
  elseif entry.keywords.loop then
    problems.error(entry.source, "an import cannot have a loop; use the `include_` of the same name")
  end
  local frame = frames.enter(outer, entry)
  frames.refuse_unsupported(frame, {}, entry.strays)
  return module.import((arguments.of(entry, frame, module)), frame, entry)
end

---@param entries Entry[]
---@param frame Frame
function runner.run(entries, frame)
  for index, entry in ipairs(entries) do
    local play, role_run = frame.play, frame.role_run
    if play.is_over or role_run.is_over then
      return
    end
    local doubt = not frame.waits_on and (play.waits_on or role_run.waits_on)
    frame = doubt and frames.with(frame, { waits_on = doubt }) or frame
    local import = import_of(entry, frame)
    if import and import.run then
      progress.within(index, import.run)
    elseif import then
      progress.within(index, runner.run, import.entries, import.frame)
    elseif entry.block then
      progress.within(index, run_block, entry, frame)
    else
      progress.within(index, run_task, entry, frame)
    end
  end
end

--- Makes the variables and handlers of the roles that these import known, before any task runs.
---@param entries Entry[]
---@param frame Frame
function runner.announce(entries, frame)
  for _, entry in ipairs(entries) do
    local import = import_of(entry, frame)
    if import and import.announce then
      import.announce()
    elseif import then
      runner.announce(import.entries, import.frame)
    elseif entry.block then
      runner.announce(values.joined(entry.block, entry.rescue or {}, entry.always or {}), frames.enter(frame, entry))
    end
  end
end

--- Each task is a handler of its own, also in a block or an import.
---@param entries Entry[]
---@param frame Frame
---@param outer_group table?
function runner.declare_handlers(entries, frame, outer_group)
  local group = outer_group or {}
  for _, entry in ipairs(entries) do
    local import = import_of(entry, frame)
    if entry.rescue or entry.always or import and not import.entries then
      problems.unsupported(entry.source, "`rescue`, `always` or a role among handlers")
    elseif import then
      runner.declare_handlers(import.entries, import.frame, group)
    elseif entry.block then
      runner.declare_handlers(entry.block, frames.enter(frame, entry), outer_group or {})
      group = outer_group or {}
    else
      handlers.declare(entry, frame, run_task, group)
    end
  end
end

return runner
