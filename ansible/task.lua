-- What a module is given to do its work with. docs/playbook-modules.md describes it.

local common = require "ansible.common"
local delegation = require "ansible.delegation"
local engine = require "ansible.engine"
local frames = require "ansible.frames"
local problems = require "ansible.problems"
local state = require "ansible.state"
local values = require "ansible.values"
local variables = require "ansible.variables"
local runtime = engine.runtime

--- One task, for one item of its loop.
---@class AnsibleTask
---@field entry Entry
---@field frame Frame
---@field module AnsibleModule
---@field args table
---@field has_revealed boolean? A secret is among them as plain text.
---@field result LazyResult? That of a task which has run, and failed.
---@field label string?
---@field layer table The common arguments of all that it calls and reads.
---@field notify Handler[]?
---@field missing_handler string?
---@field calls QueuedCall[]
---@field fields table<string, any> What the module returned.
---@field failure string?
---@field problem Problem? What kept it from its end.
---@field no_log boolean?
---@field ignores_errors boolean?
---@field async number? The seconds that it may take as a job.
---@field polls boolean? Such a job is waited for.
---@field is_planning boolean
---@field is_unchanging boolean? It has `changed_when: false`, or the like.
---@field judges_failure boolean An exit code is no failure by itself, as with `failed_when`.
---@field has_unknown boolean? It has read a fact with a part that only execution gives.
---@field tries integer
---@field judge (fun(args: table): table)? Gives the common arguments with which the engine judges a call.
---@field output table? While the engine waits for such a verdict, that call's output.
---@field continuation function? What an include has to run.
local Task = {}
Task.__index = Task

---@param entry Entry
---@param frame Frame
---@return AnsibleTask
function Task.new(entry, frame)
  local own = entry.keywords
  local task = { entry = entry, frame = frame, layer = {}, calls = {}, fields = {}, tries = 1 }
  task.is_planning, task.is_result_used = runtime.native.planning, own.register ~= nil
  task.judges_failure = (own.failed_when or own["until"]) ~= nil
  return setmetatable(task, Task)
end

--- An undo runs no task, so it does not have these.
local OF_EXECUTION = { exit_code = true, stdout = true, stderr = true }

---@param call QueuedCall
---@param field string
---@return any
function Task:read(call, field)
  field = field == "changed" and call.settings.dry_run and "would_change" or field
  local is_own = not runtime.contains(runtime.result_fields, field)
  local value
  if call.no_step == "not selected" and runtime.native.only_handlers and OF_EXECUTION[field] then
    value = unknown()
  elseif self.output and call == self.calls[#self.calls] then
    value = is_own and unknown()
      or runtime.extend(self.output, { changed = true, executed = true, failed = false })[field]
  else
    value = runtime.outcome_of(call)[is_own and "own" or field]
    if is_own and type(value) == "table" then
      value = value[field]
    end
  end
  if is_unknown(value) then
    problems.unknown(self.frame.source)
  end
  return value
end

--- Calls an operation. Reading a field of the result that only execution gives makes the reader unknown.
---@param operation string
---@param args table? Common arguments among them win over the task's.
---@return table result
function Task:call(operation, args)
  local earlier = self.calls[#self.calls]
  if self.frame.is_repeated then
    problems.unknown(assert(self.frame.waits_on))
  elseif earlier and (self.ignores_errors or self.judges_failure) and runtime.outcome_of(earlier).failed == true then
    self:fail(runtime.outcome_of(earlier).error)
  end
  local own = { name = self.label, _notify = not self.is_unchanging and self.notify or nil }
  own._dry_run, own._detach = self.check_mode or nil, self.async and self.polls or nil
  own._timeout = self.polls and self.async or nil
  call_from_data {
    operation = self.module.is_own and operation or runtime.native.builtin_name("operations", operation),
    args = runtime.extend(runtime.extend(own, self.judge and self.judge(args or {})), args),
    source = self.frame.source,
    callers = self.frame.callers,
    waits_on = self.frame.waits_on,
    is_conditional = self.frame.is_conditional,
  }
  local call = runtime.calls[#runtime.calls]
  self.calls[#self.calls + 1], state.unchanging[call] = call, self.is_unchanging or nil
  return setmetatable({}, {
    __index = function(_, field)
      return self:read(call, field)
    end,
  })
end

--- The facts' values as the tasks above leave the host. If a plan cannot tell, the task's result is unknown.
---@param ... Fact
---@return any ...
function Task:get(...)
  if self.frame.waits_on then
    problems.unknown(self.frame.waits_on)
  end
  if self.layer._on and not self.is_planning then
    -- Its own script, or another host's, may have changed it since.
    host.refresh(setmetatable({ name = self.layer._on }, getmetatable(host)))
  end
  local reading = runtime.try_facts(self.layer._on or host.name, { ... }, true)
  if reading.waits_on and (not reading.values or state.has_change_above()) then
    problems.unknown(self.frame.source)
  elseif reading.error then
    self:fail(reading.error)
  end
  state.relies_on = state.relies_on or reading.waits_on
  self.has_unknown = self.is_planning and values.note_unknowns(reading.values, self.frame.source) or self.has_unknown
  return table.unpack(reading.values, 1, select("#", ...))
end

--- For a removal. A plan cannot tell what it does, if a package or a command above may yet make what is absent now.
---@param fact Fact
function Task:doubt_absence(fact)
  local reading = self.is_planning and not self.layer._on and runtime.try_facts(host.name, { fact }, true) or {}
  if reading.waits_on and reading.values and reading.values[1] == false and state.has_change_above() then
    problems.unknown(reading.waits_on)
  end
end

--- For a result's field: reads a fact now, if the task has `register`. Only calling what this gives can be unknown.
---@param fact Fact
---@return fun(): any
function Task:get_for_result(fact)
  local problem, value = problems.catch(function()
    return self.is_result_used and self:get(fact)
  end)
  return function()
    if problem and problem.kind == "unknown" then
      error(problem, 0)
    end
    return value
  end
end

--- The same as `get` with further common arguments, such as `_chdir` or `_env`.
---@param layer table
---@param ... Fact
---@return any ...
function Task:get_with(layer, ...)
  return common.within(self.frame, layer, self.get, self, ...)
end

--- Shows text among the run's output, after all that is above it.
---@param text string|Secret
function Task:print(text)
  if not (self.frame.waits_on or self.no_log) then
    runtime.ask "settle"
    print(text)
  end
end

--- Fails the task, as `ignore_errors`, `failed_when` and `rescue` can take it.
---@param message string
---@param fields table? For its result.
---@return any never
function Task:fail(message, fields)
  self.fields = fields or self.fields
  return problems.failure(message)
end

--- Refuses the run.
---@param what string Such as "`force` with `state: hard`".
---@param advice string?
---@return any never
function Task:unsupported(what, advice)
  return problems.unsupported(self.frame.source, what, advice and "; " .. advice)
end

--- The path of a file on the controller, if it is where Ansible looks.
---@param kind string The subfolder, such as "files" or "templates".
---@param name string
---@return string?
function Task:search(kind, name)
  return values.known(variables.ask(self.frame, { "search", kind, name })):plain()
end

--- The same for one that must be there.
---@param kind string
---@param name string
---@return string
function Task:find(kind, name)
  local why = ("there is no file `%s` on the controller, in `%s/` or beside it"):format(name, kind)
  return self:search(kind, name) or problems.error(self.frame.source, why)
end

--- A file on the controller. A vault is decrypted, and secret.
---@param path string
---@return Content
function Task:content(path)
  return variables.ask(self.frame, { "file", path }):plain()
end

---@param path string
---@param options { trim_blocks: boolean?, lstrip_blocks: boolean?, crlf: boolean? }?
---@param names table? Further variables.
---@return Content
function Task:render(path, options, names)
  local question = runtime.extend({ "template", path }, options)
  return values.known(variables.ask(frames.with_data(self.frame, names or {}), question)):plain()
end

--- What a Jinja expression gives with the task's variables, and these.
---@param expression string Without braces. It must not be made from a user's or a host's text.
---@param names table?
---@return any
function Task:jinja(expression, names)
  return values.known(variables.compute(self.frame, expression, names)):plain()
end

--- For the tasks below, as `set_fact` does.
---@param name string
---@param value any
---@param layer Data? Another than that of `set_fact`.
function Task:set_variable(name, value, layer)
  local waits_on = self.frame.waits_on
  local owner = delegation.owner_of_facts(self.frame, self.entry)
  layer, value = layer or state.set, waits_on and values.unknown(waits_on) or value
  if owner then
    state.publish(owner, state.name_of(layer), value, name)
  else
    state.assign(layer, name, value)
  end
end

return Task
