-- What an expression reads of other hosts: their `hostvars`, and which of them are still in the play.

local engine = require "ansible.engine"
local problems = require "ansible.problems"
local progress = require "ansible.progress"
local state = require "ansible.state"
local values = require "ansible.values"
local native, runtime = engine.native, engine.runtime

local others = {}

local STATE, ALL, ALIVE, BATCH = "others.state", "others.all", "others.alive", "others.batch"

--- The play's hosts as its pattern gives them, if `order` runs them otherwise.
---@type Data?
local unordered

--- Each is asked for only if something reads it.
---@param as_matched Data?
---@return table<string, Data>
function others.play_variables(as_matched)
  unordered = as_matched
  return {
    ansible_play_hosts_all = native.awaited(ALL),
    ansible_play_hosts = native.awaited(ALIVE),
    ansible_play_batch = native.awaited(BATCH),
    play_hosts = native.awaited(BATCH),
    ansible_limit = native.limit,
  }
end

---@param list Data
---@param others_list Data
---@param is_in boolean
---@return Data list The names of the first that are in the second, or that are not.
local function filtered(list, others_list, is_in)
  local has, kept = {}, {}
  for _, name in ipairs(others_list:plain()) do
    has[name] = true
  end
  for _, name in ipairs(list:plain()) do
    kept[#kept + 1] = (has[name] or false) == is_in and name or nil
  end
  return native.list(kept)
end

---@param name string
---@param source string
---@return Data
local function list_of_hosts(name, source)
  local listed = progress.lineup(source, name == BATCH and "batch" or "all")
  if unordered and name ~= BATCH and listed.kind == "list" then
    listed = filtered(unordered, listed, true)
  end
  if name == ALL or progress.is_apart() then
    return listed
  end
  local lost = progress.ask(source, { query = "meet", lists_lost = true }):get "lost"
  return lost and (lost:items()[1] and filtered(listed, lost, false) or listed) or values.unknown(source)
end

---@param names string[]
---@param source string
local function supply_states(names, source)
  local uses, states = state.uses, {}
  local is_alone = progress.is_apart() and not engine.is_survey and not (uses.values and runtime.native.only_handlers)
  if not (uses.values or progress.is_apart()) then
    local advice = " here, in a file that was not foreseen; name `hostvars` in a comment of the playbook or the role"
    problems.unsupported(source, "`hostvars` of another host", advice)
  elseif not is_alone then
    local answer = progress.ask(source, { query = "read", hosts = names, waits_for_all = uses.delegate_facts })
    states = answer.kind == "list" and answer:items() or {}
  end
  -- Without a state, a host's facts are read from it. In a playbook it has none unless it gathered them.
  local unread = not states[1] and (is_alone and native.data(false) or values.unknown(source))
  local bare = uses.is_playbook and not progress.is_apart() and values.merged()
  for index, name in ipairs(names) do
    local found = unread or states[index]
    local gap = found:get "lacks_variables"
    state.lacks_variables = state.lacks_variables or gap and gap:plain() or nil
    native.evaluator:give(name, STATE, found.kind == "boolean" and bare or found)
  end
end

--- Gives the evaluator those of its needs that concern other hosts.
---@param needs { host: string, fact: string }[] All are for the same fact.
---@param source string
---@return boolean has_supplied
function others.supply(needs, source)
  local fact, names = needs[1].fact, {}
  for index, need in ipairs(needs) do
    names[index] = need.host
  end
  if fact == STATE then
    supply_states(names, source)
  elseif fact == ALL or fact == ALIVE or fact == BATCH then
    native.evaluator:give(names[1], fact, list_of_hosts(fact, source))
  else
    return false
  end
  return true
end

return others
