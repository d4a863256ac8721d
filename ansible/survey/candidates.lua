-- The files that a name could stand for, where a part of it is unknown.

local engine = require "ansible.engine"
local paths = require "ansible.paths"
local problems = require "ansible.problems"
local values = require "ansible.values"
local variables = require "ansible.variables"

local candidates = {}

--- Stands for what is unknown.
local ANY = "\1"

--- With each `{{ }}` worked out that can be.
---@param frame Frame
---@param text string
---@return string
local function outline(frame, text)
  local rest, pieces = text:gsub("{%%.*%%}", ANY), {}
  while rest:find("{{.-}}") do
    local before, jinja, after = rest:match("^(.-)({{.-}})(.*)$")
    local is_valid = select(2, jinja:gsub("{", "")) == select(2, jinja:gsub("}", ""))
    local data = is_valid and variables.evaluate(frame, engine.native.expression(frame.source, jinja, false))
    pieces[#pieces + 1] = before .. (data and select(2, problems.catch(values.text, data)) or ANY)
    rest = after
  end
  return (table.concat(pieces) .. rest):match("^%s*(.-)%s*$")
end

---@param name string
---@return boolean
local function says_something(name)
  return name:find("[^\1/]$") ~= nil or name:find("[^\1/]\1+$") ~= nil
end

---@param node YamlNode?
---@param frame Frame
---@param names string[]
local function add_outlines(node, frame, names)
  if node and type(node.written) == "string" then
    local name = outline(frame, node.written)
    names[#names + 1] = says_something(name) and name or nil
  elseif node then
    for _, item in ipairs(node:items()) do
      add_outlines(item, frame, names)
    end
    for _, key in ipairs(node:keys()) do
      add_outlines(node:get(key), frame, names)
    end
  end
end

--- A name that is all unknown is as a rule one of those in the task's loop or variables.
---@param task AnsibleTask
---@param text string
---@return string[] outlines
---@return boolean is_indirect
local function outlines(task, text)
  local own, names = outline(task.frame, text), {}
  if not says_something(own) then
    add_outlines(task.entry.keywords.loop, task.frame, names)
    add_outlines(task.entry.keywords.vars, task.frame, names)
  end
  return names[1] and names or { own }, names[1] ~= nil
end

---@param name string
---@return string
local function pattern_of(name)
  return (name:gsub("%p", "%%%0"):gsub("\1+", "[^/]*"))
end

---@param folder string
---@param name string An outline.
---@param is_anywhere boolean It may lie in any subfolder.
---@param kind string "file" or "directory".
---@return string[]
local function matches(folder, name, is_anywhere, kind)
  local known, rest = name:match("^([^\1]*/)(.*)$")
  local top, found = paths.join(folder, known or ""), {}
  local pattern = (is_anywhere and "/" or "^/") .. pattern_of(rest or name) .. "$"
  local _, entries = problems.catch(controller.tree, top)
  for _, entry in ipairs(entries or {}) do
    local path = "/" .. entry.path
    if path:find(pattern) and not path:find("/%.") and (entry.type == kind or entry.type == "link") then
      found[#found + 1] = top .. path
    end
  end
  return found
end

---@param task AnsibleTask
---@param text string The name as it was written.
---@param folders string[] Where it is looked for.
---@param kind string "file" or "directory".
---@return string[] paths
function candidates.of(task, text, folders, kind)
  local names, is_indirect = outlines(task, text)
  local all, seen = {}, {}
  for _, folder in ipairs(folders) do
    for _, name in ipairs(names) do
      -- An unknown start may be any folder's path.
      local short = name:gsub("^\1+/", "")
      local is_anywhere = (is_indirect or short ~= name) and folder ~= task.frame.play.folder and kind == "file"
      for _, path in ipairs(matches(folder, short, is_anywhere, kind)) do
        all[#all + 1], seen[path] = not seen[path] and path or nil, true
      end
    end
  end
  return all
end

return candidates
