-- What lasts for a host from task to task, and from play to play.

local engine = require "ansible.engine"
local problems = require "ansible.problems"
local native, runtime = engine.native, engine.runtime

---@class AnsibleState
---@field included Data From `include_vars`.
---@field set Data From `set_fact` and `register`.
---@field facts Data Those that modules have returned.
---@field from_tasks table<string, true> The names in `set` and `facts` that tasks have assigned.
---@field has_gathered boolean
---@field tasks_run integer Those that were not skipped.
---@field tasks_skipped integer Those whose condition was false.
---@field lacks_variables string? In a plan, a line that may have set variables whose names are not known.
---@field relies_on string? In a plan, a command that is taken at its word that it changes nothing.
---@field is_in_callback boolean? The engine is waiting for an answer, so nothing can be asked of it.
---@field uses Uses What the hosts have to do with each other.
---@field captured table? What the task in hand has assigned, if it runs once for all hosts.
---@field makes_files string? In a plan, a line that may make files on the controller.
---@field rounds table<integer, integer> For each part of a script, how often its hosts have met at a role.
---@field on_failure (fun(message: string): table)? Registers the failure of the task in hand, and gives its result.
local state = {
  included = native.data {},
  set = native.data {},
  facts = native.given_facts,
  from_tasks = {},
  has_gathered = false,
  tasks_run = 0,
  tasks_skipped = 0,
  uses = {},
  rounds = {},
}

local LAYERS = { "included", "set", "facts", "gathered" }

--- The host's own changes that others have not been told of, by layer. A result is a function until then.
local unpublished = {}
--- What it has for other names, and the last that it has told of its single values.
local for_others, told = {}, {}

---@param changes table?
---@param layer string
---@param name string
---@param value any
local function note(changes, layer, name, value)
  if changes then
    changes[layer] = changes[layer] or {}
    changes[layer][name] = value
  end
end

--- Sets a variable or a fact of the host.
---@param layer Data `state.included`, `state.set` or `state.facts`.
---@param name string
---@param value any
---@param result LazyResult? What `value` stands for.
function state.assign(layer, name, value, result)
  layer:set(name, value)
  if not rawequal(layer, state.included) then
    state.from_tasks[name] = true
  end
  note(unpublished, state.name_of(layer), name, result or value)
  note(state.captured, state.name_of(layer), name, result or value)
end

---@param layer Data
---@return string
function state.name_of(layer)
  return rawequal(layer, state.set) and "set" or rawequal(layer, state.facts) and "facts" or "included"
end

--- For one of our facts that has been read for the host.
---@param name string
---@param value any
function state.note_gathered(name, value)
  note(unpublished, "gathered", name, value)
end

function state.clear_facts()
  state.facts, unpublished.facts = native.data {}, false
end

--- Has a value published under another name than the host's, with its next step.
---@param owner string
---@param key string
---@param value any
---@param entry string? The value is this entry of a map.
function state.publish(owner, key, value, entry)
  if entry then
    for_others[owner] = for_others[owner] or {}
    note(for_others[owner], key, entry, value)
  else
    note(for_others, owner, key, value)
  end
end

---@return boolean
function state.has_news()
  return next(for_others) ~= nil
end

--- A result that cannot be worked out is an error only for the task that reads a field of it.
---@param changes table
---@return table
local function worked_out(changes)
  for _, layer in ipairs(LAYERS) do
    for name, value in pairs(changes[layer] or {}) do
      if type(value) == "function" then
        local problem, result = problems.catch(value)
        changes[layer][name] = problem and { msg = problem.message } or result
      end
    end
  end
  return changes
end

---@return table
function state.take_captured()
  local captured = state.captured or {}
  state.captured = nil
  return worked_out(captured)
end

--- By the name under which it is read. The host's own is left unless hosts read each other's variables.
---@return table?
function state.take_unpublished()
  local all = for_others
  for_others = {}
  if state.uses.values then
    local own = unpublished
    unpublished = {}
    for _, key in ipairs { "has_gathered", "lacks_variables" } do
      if told[key] ~= state[key] and (state[key] or told[key] or not state.uses.is_playbook) then
        own[key], told[key] = state[key], state[key]
      end
    end
    all[host.name] = next(own) and worked_out(own) or nil
  end
  return next(all) and all or nil
end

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
