-- Ansible's handlers as ours, so that one which is notified stays owed on the host until it has run.

local conditions = require "ansible.conditions"
local engine = require "ansible.engine"
local frames = require "ansible.frames"
local problems = require "ansible.problems"
local progress = require "ansible.progress"
local values = require "ansible.values"
local variables = require "ansible.variables"
local runtime = engine.runtime

---@class AnsibleHandler
---@field entry Entry
---@field frame Frame
---@field handle Handler
---@field topics string[]
---@field group table The same for those that stand together in one list.
---@field answers_to table<string, true>? Its names and topics, unless the name has to be evaluated.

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

--- The names under which the tasks that notify a handler register their results.
---@type table<Handler, table<string, true>>
local registers = {}

---@param notified Handler[]?
---@param register YamlNode?
function handlers.note_register(notified, register)
  for _, handle in ipairs(register and notified or {}) do
    registers[handle] = registers[handle] or {}
    registers[handle][assert(register).written] = true
  end
end

---@param name string
---@return boolean
local function is_notified_by_this_run(name)
  for _, call in ipairs(runtime.calls) do
    if runtime.contains(call.settings.notified, name) and runtime.outcome_of(call).changed ~= false then
      return true
    end
  end
  return false
end

---@param result Data
---@return Data
local function as_changed(result)
  local skipped = result:get "skipped"
  if result.kind ~= "map" or skipped and skipped:plain() == true then
    return result
  end
  local turns, changed = result:get "results", values.merged(result, { changed = true })
  if turns and turns.kind == "list" then
    local items = turns:items()
    for index, item in ipairs(items) do
      items[index] = as_changed(item)
    end
    changed:set("results", engine.native.list(items))
  end
  return changed
end

--- A handler that an earlier run left owed, or that an undo runs, finds its tasks unchanged. It would be lost if it
--- asks for that, so they count as changed.
---@param entry Entry
---@param frame Frame
---@param handle table
---@return Frame
local function with_owed_changes(entry, frame, handle)
  local own = entry.keywords
  if not (registers[handle] and (own.when or own.loop)) or is_notified_by_this_run(handle.name) then
    return frame
  elseif not own.loop and select(2, problems.catch(conditions.test, frame, conditions.of(own.when))) then
    return frame
  end
  local names = {}
  for name in pairs(registers[handle]) do
    local _, result = problems.catch(variables.find, frame, name)
    names[name] = result and as_changed(result)
  end
  return frames.with_data(frame, values.merged(next(names) and names or nil))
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

--- A handler's name alone, and with its role's.
---@param declared AnsibleHandler
---@param name string?
---@return string[]
local function names_of(declared, name)
  local role = declared.frame.roles[#declared.frame.roles]
  return name and { name, role and role.name .. " : " .. name, role and role.full_name .. " : " .. name } or {}
end

---@param declared AnsibleHandler
---@return table<string, true>?
local function fixed_topics(declared)
  local node, topics = declared.entry.keywords.name, {}
  if node and node.data.kind ~= "text" then
    return nil
  end
  for _, topic in ipairs(values.joined(names_of(declared, name_of(declared)), declared.topics)) do
    topics[topic] = true
  end
  return topics
end

---@param entry Entry
---@param outer Frame
---@param run fun(entry: Entry, frame: Frame)
---@param group table
function handlers.declare(entry, outer, run, group)
  local frame = frames.with(outer, { source = entry.source, is_rescued = false, is_in_try = false, role_run = {} })
  frame.keywords = runtime.extend(outer.keywords)
  frame.keywords.notify = nil
  local topics = frames.texts(frame, entry.keywords.listen)
  local place = values.joined(progress.path(), { 0, #frame.play.handlers + 1 })
  local name = unique_name(entry, frame, topics)
  local declared = { entry = entry, frame = frame, topics = topics, group = group }
  declared.answers_to = fixed_topics(declared)
  declared.handle = runtime.within({ sources = { entry.source } }, handler, name, function()
    progress.within(place, function()
      run(entry, with_owed_changes(entry, frames.with(frame, { waits_on = runtime.scope.waits_on }), declared.handle))
    end)
  end)
  runtime.put_handler_last(name)
  -- Ansible searches the last group first, and each from its top.
  local all, index = frame.play.handlers, 1
  while all[index] and all[index].group == group do
    index = index + 1
  end
  table.insert(all, index, declared)
end

--- The first handler of that name, and of those that listen for it the first of each name.
---@param play Play
---@param topic string
---@return Handler[]
local function handlers_for(play, topic)
  local found, taken, is_named = {}, {}, false
  for _, declared in ipairs(play.handlers) do
    if not declared.answers_to or declared.answers_to[topic] then
      local name = name_of(declared)
      local has_name = not is_named and runtime.contains(names_of(declared, name), topic)
      local listens = runtime.contains(declared.topics, topic) and not taken[name or declared.entry.source]
      found[#found + 1], is_named = (has_name or listens) and declared.handle or nil, is_named or has_name
      taken[name or declared.entry.source] = taken[name or declared.entry.source] or listens
    end
  end
  return found
end

--- A change in any turn of a loop notifies what each turn names, unless that turn is skipped.
---@param turns Frame[]
---@return string[]? topics Nil if the turns do not differ.
function handlers.topics_of_loop(turns)
  local named, differs = {}, false
  for index, frame in ipairs(turns) do
    named[index] = select(2, problems.catch(frames.texts, frame, frame.keywords.notify)) or {}
    differs = differs or table.concat(named[index], "\n") ~= table.concat(named[1], "\n")
  end
  local topics = {}
  for index, frame in ipairs(differs and turns or {}) do
    local problem, verdict = problems.catch(conditions.test, frame, frame.when)
    if problem or verdict == nil or verdict and not named[index][1] then
      return nil
    end
    for _, topic in ipairs(verdict and named[index] or {}) do
      topics[#topics + 1] = not runtime.contains(topics, topic) and topic or nil
    end
  end
  return topics[1] and topics or nil
end

--- What a task's `notify` names.
---@param frame Frame
---@return Handler[]? handlers
---@return string? missing A name that no handler has.
function handlers.notified(frame)
  local all, missing = {}, nil
  for _, topic in ipairs(frame.topics or frames.texts(frame, frame.keywords.notify)) do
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
