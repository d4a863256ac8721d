-- What Ansible's linear strategy gives by taking all hosts through each task together. Here they meet only around the
-- tasks that need it.

local controller_files = require "ansible.controller_files"
local engine = require "ansible.engine"
local frames = require "ansible.frames"
local problems = require "ansible.problems"
local progress = require "ansible.progress"
local state = require "ansible.state"
local values = require "ansible.values"
local native, runtime = engine.native, engine.runtime

local lockstep = {}

--- The phases of a task. Those of an include follow.
local START, END = 1, 2
--- What a host says as it comes to a task that runs once.
local SURE, MAYBE = "sure", "maybe"

---@class Needs
---@field runs_once boolean?
---@field is_fatal boolean?
---@field is_delegated boolean?
---@field throttle integer?
---@field meets boolean?

--- A keyword that is unknown, or undefined for a task that is skipped, counts as not set.
---@param read function
---@param frame Frame
---@param name string
---@return any
local function keyword(read, frame, name)
  return frame.keywords[name] and select(2, problems.catch(read, frame, frame.keywords[name]))
end

---@param entry Entry
---@param frame Frame
---@return Needs
local function needs_of(entry, frame)
  local play, module = frame.play, (entry.action or ""):match("[^.]*$")
  local needs = { runs_once = keyword(frames.boolean, frame, "run_once") }
  if module == "meta" then
    local written = type(entry.arguments) == "userdata" and entry.arguments.written or entry.arguments
    needs.runs_once = written == "end_play" or written == "end_batch"
  end
  needs.is_fatal = keyword(frames.boolean, frame, "any_errors_fatal")
  needs.is_fatal = needs.runs_once or needs.is_fatal or needs.is_fatal == nil and play.is_fatal
  if play.is_free and (needs.is_fatal and module ~= "meta" or play.max_fail_percentage) then
    problems.unsupported(frame.source, "`run_once`, `any_errors_fatal` or `max_fail_percentage` with this `strategy`")
  end
  local width = keyword(frames.number, frame, "throttle")
  needs.throttle = width and width >= 1 and not runtime.native.planning and math.floor(width) or nil
  needs.is_delegated = (frame.keywords.delegate_to or entry.keywords.local_action) ~= nil or module == "fetch"
  needs.meets = needs.is_fatal or needs.is_delegated or play.is_fatal or play.max_fail_percentage ~= nil
  return needs
end

---@param frame Frame
---@param why string
---@param is_rescued boolean? The host goes through the same `rescue` as the one that failed.
local function stop(frame, why, is_rescued)
  why = problems.placed(frame.source, why)
  frame.play.is_stopping = frame.play.is_stopping or not is_rescued
  runtime.ask(is_rescued and "fail" or "halt", why)
end

--- For failures at tasks that this host did not come to, and hosts that cannot be reached.
---@param frame Frame
---@param meeting Meeting?
local function check_losses(frame, meeting)
  local play = frame.play
  if meeting and play.is_fatal and meeting.lost > play.failures and not (play.is_stopping or runtime.scope.failure) then
    stop(frame, "another host has failed, and the play has `any_errors_fatal`")
  end
end

--- Who runs a task that runs once: the first host of the batch that comes to it.
---@param frame Frame
---@param meeting Meeting?
---@return integer? runner Its place, unless it is this host.
---@return string? doubt In a plan, an earlier host may run it instead.
local function choose_runner(frame, meeting)
  local place, doubt = progress.lineup(frame.source, "place"):plain(), nil
  for _, other in ipairs(meeting and meeting.notes or { { place = 1, note = native.data(SURE) } }) do
    if other.place < place and other.note.kind == "text" and other.note:plain() == SURE then
      return other.place
    end
    doubt = doubt or other.place < place and frame.source or nil
  end
  return nil, doubt
end

--- The tasks that this host has run for all, each with what it set.
---@type { key: string, set: table }[]
lockstep.ran_once = {}
local has_taken = {}

--- Takes over what a task that ran on another host has set, unless this one has that already.
---@param shared Data
function lockstep.take(shared)
  local key, layers = assert(shared:get "key"):plain(), assert(shared:get "set")
  for _, layer in ipairs(has_taken[key] and {} or layers:keys()) do
    local assigned = assert(layers:get(layer))
    for _, name in ipairs(assigned:keys()) do
      state.assign(state[layer], name, assigned:get(name))
    end
  end
  has_taken[key] = true
end

---@param entry Entry
---@param frame Frame
---@param note Data? The runner's.
local function follow_runner(entry, frame, note)
  local shared, play = note and note:get "shared", frame.play
  if note and shared then
    lockstep.take(shared)
    local rest = assert(note:get "rest"):plain()
    play.is_over, play.waits_on = play.is_over or rest.is_over, play.waits_on or rest.waits_on
    state.lacks_variables = state.lacks_variables or rest.lacks_variables
  elseif runtime.native.planning then
    state.lacks_variables = state.lacks_variables or frame.source
    if entry.keywords.register then
      state.assign(state.set, entry.keywords.register.written, values.unknown(frame.source))
    end
  end
end

--- Takes in the facts that other hosts' tasks have given to this one.
---@param source string
---@param waits_for_all boolean?
local function take_delegated_facts(source, waits_for_all)
  local own = progress.read(source, host.name, waits_for_all)
  for _, layer in ipairs { "included", "set", "facts" } do
    state[layer]:merge(own:get(layer) or {})
  end
  local has_gathered = own:get "has_gathered"
  state.has_gathered = state.has_gathered or has_gathered ~= nil and has_gathered:plain()
end

---@param first integer
---@return boolean
local function has_executed(first)
  for index = first, runtime.native.planning and 0 or #runtime.calls do
    if runtime.outcome_of(runtime.calls[index]).executed then
      return true
    end
  end
  return false
end

--- Runs a task so that the host still has its say after a failure.
---@param body fun(frame: Frame)
---@param frame Frame
---@return string? failure
local function attempt(body, frame)
  local failure = runtime.attempt({ kind = "try" }, body, frame)
  if failure and state.on_failure then
    state.on_failure(failure)
  end
  return failure
end

--- What follows for this host from how a task went on the others.
---@param frame Frame
---@param needs Needs
---@param before Meeting
---@param after Meeting
---@param has_failed boolean
local function judge(frame, needs, before, after, has_failed)
  local play, failures = frame.play, 0
  for _, other in ipairs(after.notes) do
    failures = failures + (other.note:get "has_failed" and 1 or 0)
  end
  play.failures = play.failures + (frame.is_rescued and 0 or failures)
  local limit, lost = play.max_fail_percentage, math.max(play.failures, after.lost)
  if limit and not play.is_stopping and lost * 100 > limit * progress.lineup(frame.source, "size"):plain() then
    local why = "more hosts have failed than `max_fail_percentage` allows"
    runtime.ask("stop_rollout", problems.placed(frame.source, why))
    play.is_stopping = true
    return has_failed or stop(frame, why)
  elseif needs.is_fatal and not has_failed and (failures > 0 or after.lost > before.lost) then
    local rule = needs.runs_once and "runs once for all" or "has `any_errors_fatal`"
    stop(frame, "this task has failed on another host, and it " .. rule, frame.is_rescued and not needs.runs_once)
  end
end

--- A task between two meetings.
---@param entry Entry
---@param frame Frame
---@param needs Needs
---@param body fun(frame: Frame)
---@return string? failure
local function run_together(entry, frame, needs, body)
  local source, play, first = frame.source, frame.play, #runtime.calls + 1
  local before = progress.meet(source, needs.runs_once and (frame.waits_on and MAYBE or SURE) or nil)
  check_losses(frame, before)
  local runner, doubt, failure, note
  if needs.runs_once then
    runner, doubt = choose_runner(frame, before)
  elseif needs.throttle then
    progress.ask(source, { query = "throttle", width = needs.throttle })
  end
  if not runner then
    state.captured = needs.runs_once and {} or nil
    failure = attempt(body, frames.with(frame, { waits_on = frame.waits_on or doubt }))
    controller_files.note_calls(first, frame)
    note = (needs.is_delegated or needs.runs_once) and has_executed(first) and "executed" or nil
    if failure or needs.runs_once then
      note = { has_failed = failure and true, has_executed = note and true }
    end
  end
  if needs.runs_once and type(note) == "table" then
    local key = runtime.boundaries .. " " .. table.concat(progress.path(), " ")
    note.shared, has_taken[key] = { key = key, set = state.take_captured() }, true
    note.rest = { is_over = play.has_ended, waits_on = play.may_have_ended, lacks_variables = state.lacks_variables }
    table.insert(lockstep.ran_once, note.shared)
  end
  progress.move(END)
  local after, of_runner, is_stale = progress.meet(source, note), nil, false
  for _, other in ipairs(after and after.notes or {}) do
    of_runner = other.place == runner and other.note or of_runner
    is_stale = is_stale or other.note.kind == "text" or other.note:get "has_executed" ~= nil
  end
  if frame.keywords.delegate_facts and state.uses.values then
    take_delegated_facts(source)
  end
  if runner then
    follow_runner(entry, frame, of_runner)
  end
  if is_stale then
    host:refresh()
  end
  if state.uses.controller then
    controller_files.catch_up(source)
  end
  if before and after then
    judge(frame, needs, before, after, failure ~= nil)
  end
  return failure
end

--- In an undo hosts do not meet, but a handler may still read their variables.
---@param source string
local function tell_in_undo(source)
  if runtime.native.only_handlers and state.uses.values then
    progress.ask(source, { query = "advance" })
  end
end

--- Runs a task, on this host or for it.
---@param entry Entry
---@param frame Frame
---@param body fun(frame: Frame)
function lockstep.run(entry, frame, body)
  progress.move(START)
  if progress.is_apart() then
    tell_in_undo(frame.source)
    return body(frame)
  end
  local uses, first, failure = state.uses, #runtime.calls + 1, nil
  local needs = needs_of(entry, frame)
  if needs.meets then
    failure = run_together(entry, frame, needs, body)
  else
    if uses.steps or needs.throttle then
      progress.ask(frame.source, { query = needs.throttle and "throttle" or "advance", width = needs.throttle })
    end
    if uses.values then
      failure = attempt(body, frame)
    else
      body(frame)
    end
    controller_files.note_calls(first, frame)
    if failure or needs.throttle then
      progress.move(END)
      progress.ask(frame.source, { query = "advance" })
    end
  end
  if failure then
    runtime.ask("fail", failure)
  end
end

--- At the start of a play, or of a script's role.
---@param source string
function lockstep.start(source)
  progress.move(0)
  if progress.is_apart() then
    return
  elseif state.uses.delegate_facts then
    take_delegated_facts(source, true)
  end
  if state.uses.controller and state.uses.is_playbook and runtime.boundaries > 1 then
    controller_files.catch_up(source, true)
  end
end

--- At the end of one, as its last part.
---@param frame Frame
function lockstep.finish(frame)
  progress.move(math.maxinteger)
  if progress.is_apart() then
    tell_in_undo(frame.source)
  elseif frame.play.is_fatal then
    check_losses(frame, progress.meet(frame.source))
  elseif state.uses.steps or state.uses.meetings or state.has_news() then
    progress.ask(frame.source, { query = "advance" })
  end
end

return lockstep
