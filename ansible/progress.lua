-- Where a host is in the playbook, in numbers that mean the same on all hosts, and what it tells the others of that.

local engine = require "ansible.engine"
local state = require "ansible.state"
local values = require "ansible.values"
local native, runtime = engine.native, engine.runtime

local progress = {}

--- The name under which values are published that belong to no host.
progress.RUN = ""

--- The last step of this host, and the stage boundaries above it.
local current, boundaries = {}, 0
local has_read, has_contact = false, false

---@return integer[]
local function current_step()
  if boundaries ~= runtime.boundaries then
    current, boundaries, has_read = {}, runtime.boundaries, false
    native.evaluator:forget "others."
  end
  return current
end

---@return integer[]
function progress.path()
  return runtime.scope.step or {}
end

--- Runs `body` as a part of what is running. The parts of one thing must come in the order of their numbers.
---@param part integer|integer[]
---@param body function
---@return any ...
function progress.within(part, body, ...)
  return runtime.within(
    { step = values.joined(progress.path(), type(part) == "table" and part or { part }) },
    body,
    ...
  )
end

---@param one integer[]
---@param other integer[]
---@return boolean
local function is_before(one, other)
  for index, number in ipairs(other) do
    if one[index] ~= number then
      return not one[index] or one[index] < number
    end
  end
  return false
end

--- In a step, it comes before the count of those that were taken in place of going back. Any other part is greater.
local REPEATED = -1

--- One that lies between this step and all later ones, and does not grow as more are taken.
---@param step integer[]
---@return integer[]
local function just_after(step)
  local after = values.joined(step, step[#step - 1] ~= REPEATED and { REPEATED, 0 } or {})
  after[#after] = after[#after] + 1
  return after
end

--- Goes on to a phase of what is running. A handler that runs again would go back, and takes a step of its own.
---@param phase integer
function progress.move(phase)
  local step = values.joined(progress.path(), { phase })
  current = is_before(current_step(), step) and step or just_after(current)
  if has_read then
    native.evaluator:forget "others."
    has_read = false
  end
end

--- Whether this evaluation passes tasks over, as an undo or a survey does. Other hosts may then not come to them.
---@return boolean
function progress.is_apart()
  return runtime.native.only_handlers or runtime.joining or engine.is_survey or false
end

--- It is nothing while the script is followed on guesses. src/model/request.rs has the queries.
---@param source string
---@param request table
---@return Data
function progress.ask(source, request)
  if engine.is_survey then
    return native.null
  elseif runtime.native.planning and not has_contact and request.query == "meet" then
    -- The others must not count on a host that a run will leave out because it does not answer.
    has_contact = true
    runtime.try_facts(host.name, { runtime.native.login() }, true)
  end
  if request.query ~= "lineup" then
    request.published = state.take_unpublished()
  end
  request.source, request.step, request.may_disconnect = source, current_step(), not runtime.is_inside "guarded"
  has_read = true
  return runtime.ask("peers", request)
end

---@class Meeting
---@field notes { place: integer, note: Data }[] In the batch's order, and of equal texts only the first.
---@field lost integer The hosts that have dropped out of the batch.

--- Waits until the hosts of the batch have come to this step, or passed it.
---@param source string
---@param note string|table|nil
---@return Meeting? meeting Nil while the script is followed on guesses.
function progress.meet(source, note)
  local answer, notes = progress.ask(source, { query = "meet", note = note }), {}
  if answer.kind ~= "map" then
    return nil
  end
  for index, item in ipairs(assert(answer:get "notes"):items()) do
    notes[index] = { place = assert(item:get "place"):plain(), note = item:get "note" }
  end
  return { notes = notes, lost = assert(answer:get "lost_here"):plain() }
end

--- One of `all`, `batch`, `batch_number`, `size` and `place`, for the hosts of the stage.
---@param source string
---@param name string
---@return Data
function progress.lineup(source, name)
  return progress.ask(source, { query = "lineup" }):get(name) or values.unknown(source)
end

--- What has been published under a name above this step: a map, false or an unknown value.
---@param source string
---@param name string
---@param waits_for_all boolean? Any host may have published it, and they have not just met.
---@return Data
function progress.read(source, name, waits_for_all)
  local answer = progress.ask(source, { query = "read", hosts = { name }, waits_for_all = waits_for_all })
  return answer.kind == "list" and answer:items()[1] or values.unknown(source)
end

return progress
