-- Ansible's handlers as ours, so that one which is notified stays owed on the host until it has run.

local engine = require "ansible.engine"
local frames = require "ansible.frames"
local problems = require "ansible.problems"
local progress = require "ansible.progress"
local values = require "ansible.values"
local runtime = engine.runtime

---@class AnsibleHandler
---@field entry Entry
---@field frame Frame
---@field handle Handler
---@field topics string[]

local handlers = {}

--- The line that has each name. A host knows a handler by its name alone.
local sources = {}

---@param entry Entry
---@param frame Frame
---@param topics string[]
---@return string
local function unique_name(entry, frame, topics)
  local role, written = frame.roles[#frame.roles], entry.keywords.name and entry.keywords.name.written
  local base = ((role and role.name .. " : " or "") .. tostring(written or topics[1] or entry.action)):gsub("%c+", " ")
  local name, number = base, 1
  while (sources[name] or entry.source) ~= entry.source do
    number = number + 1
    name = ("%s (%d)"):format(base, number)
  end
  sources[name] = entry.source
  return name
end

---@param entry Entry
---@param outer Frame
---@param run fun(entry: Entry, frame: Frame)
function handlers.declare(entry, outer, run)
  local frame = frames.with(outer, { source = entry.source, is_rescued = false, is_in_try = false, role_run = {} })
  frame.keywords = runtime.extend(outer.keywords)
  frame.keywords.notify = nil
  local topics = frames.texts(frame, entry.keywords.listen)
  local place = values.joined(progress.path(), { 0, #frame.play.handlers + 1 })
  local name = unique_name(entry, frame, topics)
  local handle = runtime.within({ sources = { entry.source } }, handler, name, function()
    progress.within(place, run, entry, frames.with(frame, { waits_on = runtime.scope.waits_on }))
  end)
  runtime.put_handler_last(name)
  table.insert(frame.play.handlers, { entry = entry, frame = frame, handle = handle, topics = topics })
end

--- A name that cannot be evaluated, as with another system's variable, is nobody's.
---@param declared AnsibleHandler
---@return string?
local function name_of(declared)
  local node = declared.entry.keywords.name
  if node and node.data.kind == "text" then
    return node.written
  end
  return select(2, problems.catch(frames.text, declared.frame, node))
end

--- The last handler of that name, and of those that listen for it the last of each name.
---@param play Play
---@param topic string
---@return Handler[]
local function handlers_for(play, topic)
  local found, taken, is_named = {}, {}, false
  for index = #play.handlers, 1, -1 do
    local declared = play.handlers[index]
    local name, role = name_of(declared), declared.frame.roles[#declared.frame.roles]
    local names = name and { name, role and role.name .. " : " .. name, role and role.full_name .. " : " .. name } or {}
    local has_name = not is_named and runtime.contains(names, topic)
    local listens = runtime.contains(declared.topics, topic) and not taken[name or declared.entry.source]
    found[#found + 1], is_named = (has_name or listens) and declared.handle or nil, is_named or has_name
    taken[name or declared.entry.source] = taken[name or declared.entry.source] or listens
  end
  return found
end

--- What a task's `notify` names.
---@param frame Frame
---@return Handler[]? handlers
---@return string? missing A name that no handler has.
function handlers.notified(frame)
  local all, missing = {}, nil
  for _, topic in ipairs(frames.texts(frame, frame.keywords.notify)) do
    local found = handlers_for(frame.play, topic)
    table.move(found, 1, #found, #all + 1, all)
    missing = missing or not found[1] and topic or nil
  end
  return all[1] and all or nil, missing
end

--- Runs those that the play's tasks so far notify. One that only an earlier run left owed waits for the play's end,
--- since the tasks that mend its cause may be still to come.
---@param play Play
function handlers.flush(play)
  runtime.flush_notified(play.first_call)
end

return handlers
