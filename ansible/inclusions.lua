-- Runs what an include has brought. Hosts may include different files, and Ansible takes those one after another.

local engine = require "ansible.engine"
local lockstep = require "ansible.lockstep"
local problems = require "ansible.problems"
local progress = require "ansible.progress"
local state = require "ansible.state"
local variables = require "ansible.variables"

local inclusions = {}

--- The phases that follow a task's own.
local CHOICE, BODIES, END = 3, 4, 5
local MODULES = { include_tasks = true, include_role = true }

--- For each continuation, a text that is equal where hosts include the same.
---@type table<function, string>
local keys = setmetatable({}, { __mode = "k" })

--- Has `body` run once the task has ended.
---@param task AnsibleTask
---@param name string What it includes.
---@param body function
function inclusions.defer(task, name, body)
  local item = task.entry.keywords.loop
    and select(2, problems.catch(variables.compute, task.frame, "lookup('vars', ansible_loop_var) | string"))
  task.continuation = body
  keys[body] = hash.sha256(name .. "\0" .. (item and item.kind == "text" and item:plain() or ""))
end

--- The place of each key among all hosts': by the first host that has it, and then by that host's order.
---@param meeting Meeting?
---@return table<string, integer>
local function ranks_of(meeting)
  local ranks, count = {}, 0
  for _, other in ipairs(meeting and meeting.notes or {}) do
    for key in (other.note.kind == "text" and other.note:plain() or ""):gmatch("%S+") do
      count = count + 1
      ranks[key] = ranks[key] or count
    end
  end
  return ranks
end

--- What ran once in there holds for the hosts that included something else, or nothing.
---@param source string
---@param first integer
local function share_runs(source, first)
  progress.move(END)
  local own = { table.unpack(lockstep.ran_once, first) }
  local meeting = progress.meet(source, own[1] and own or nil)
  for _, other in ipairs(meeting and meeting.notes or {}) do
    for _, shared in ipairs(other.note.kind == "list" and other.note:items() or {}) do
      lockstep.take(shared)
    end
  end
end

---@param entry Entry
---@param continuations function[]
function inclusions.run(entry, continuations)
  local turns, own, counts = {}, {}, {}
  for index, body in ipairs(continuations) do
    local key = keys[body] or "0"
    counts[key] = (counts[key] or 0) + 1
    own[index] = key .. "." .. counts[key]
    turns[index] = { body = body, rank = index, digest = tonumber(key:sub(1, 12), 16) }
  end
  local meeting, first = nil, #lockstep.ran_once + 1
  if state.uses.meetings and MODULES[(entry.action or ""):match("[^.]*$")] and not progress.is_apart() then
    progress.move(CHOICE)
    meeting = progress.meet(entry.source, table.concat(own, " "))
    local ranks = ranks_of(meeting)
    for index, turn in ipairs(turns) do
      turn.rank = ranks[own[index]] or math.maxinteger - #turns + index
    end
    table.sort(turns, function(one, other)
      return one.rank < other.rank
    end)
  end
  for _, turn in ipairs(turns) do
    progress.within({ BODIES, turn.rank, turn.digest }, turn.body)
  end
  if meeting and meeting.notes[2] and state.uses.run_once then
    share_runs(entry.source, first)
  end
end

--- The same for a role that a script calls. The hosts at the first of the lines go first, and the others wait for them.
---@param lines string[] The call's line, and those that lead to it.
---@param body function
function inclusions.run_for_script(lines, body)
  local places, rounds = {}, state.rounds
  for index, line in ipairs(lines) do
    places[#lines + 1 - index] = ("%09d%s"):format(tonumber(line:match("%d+$")) or 0, line)
  end
  local key, stage = table.concat(places, " "), engine.runtime.boundaries
  local is_due = not state.uses.meetings or progress.is_apart()
  local part = is_due and math.maxinteger or 1
  while not is_due do
    rounds[stage], is_due = (rounds[stage] or 0) + 1, true
    progress.within(rounds[stage], progress.move, 0)
    local meeting = progress.meet(lines[1], key)
    for _, other in ipairs(meeting and meeting.notes or {}) do
      is_due = is_due and not (other.note.kind == "text" and other.note:plain() < key)
    end
  end
  progress.within({ rounds[stage] or 0, part }, body)
end

return inclusions
