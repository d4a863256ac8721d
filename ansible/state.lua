-- What lasts for a host from task to task, and from play to play.

local engine = require "ansible.engine"
local native, runtime = engine.native, engine.runtime

---@class AnsibleState
---@field included Data From `include_vars`.
---@field set Data From `set_fact` and `register`.
---@field facts Data Those that modules have returned.
---@field has_gathered boolean
---@field tasks_run integer Those that were not skipped.
---@field tasks_skipped integer Those whose condition was false.
---@field lacks_variables string? In a plan, a line that may have set variables whose names are not known.
---@field relies_on string? In a plan, a command that is taken at its word that it changes nothing.
---@field is_in_callback boolean? The engine is waiting for an answer, so nothing can be asked of it.
---@field on_failure (fun(message: string): table)? Registers the failure of the task in hand, and gives its result.
local state = {
  included = native.data {},
  set = native.data {},
  facts = native.given_facts,
  has_gathered = false,
  tasks_run = 0,
  tasks_skipped = 0,
}

--- The calls of tasks with `changed_when: false`.
---@type table<QueuedCall, true>
state.unchanging = {}

local calls_seen, has_change = 0, false

--- Whether any call so far may have changed the host.
---@return boolean
function state.has_change_above()
  while not has_change and calls_seen < #runtime.calls do
    calls_seen = calls_seen + 1
    local call = runtime.calls[calls_seen]
    has_change = not state.unchanging[call] and runtime.outcome_of(call).changed ~= false
  end
  return has_change
end

return state
