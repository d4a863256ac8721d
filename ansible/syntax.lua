-- A list of tasks as it is written, with nothing evaluated.

local engine = require "ansible.engine"
local keywords = require "ansible.keywords"
local modules = require "ansible.modules"
local problems = require "ansible.problems"
local state = require "ansible.state"

--- A task or a block.
---@class Entry
---@field source string
---@field keywords table<string, YamlNode>
---@field action string? A module's name.
---@field arguments YamlNode|string|nil Text if it followed the name in `action`.
---@field lookup string? Of `with_NAME`, whose terms are then the keyword `loop`.
---@field strays { name: string, source: string }[] The keys that are neither keywords nor its module.
---@field spec YamlNode? For the task that checks a role's arguments.
---@field block Entry[]?
---@field rescue Entry[]?
---@field always Entry[]?

local syntax = {}

--- A mapping's keywords. Other keys go to `strays`.
---@param node YamlNode
---@param known table<string, true>
---@param noun string
---@return Entry
function syntax.mapping(node, known, noun)
  if node.data.kind ~= "map" then
    problems.error(node.source, noun .. " must be a mapping, with its keys below each other")
  end
  local entry = { source = node.source, keywords = {}, strays = {} }
  for _, name in ipairs(node:keys()) do
    local value = assert(node:get(name))
    if not known[name] then
      table.insert(entry.strays, { name = name, source = value.source })
    elseif value.data.kind ~= "null" then
      entry.keywords[name] = value
    end
  end
  return entry
end

--- The items of what must be a list, or nothing.
---@param node YamlNode?
---@param noun string
---@return YamlNode[]
function syntax.items(node, noun)
  if node and node.data.kind ~= "list" and node.data.kind ~= "null" then
    problems.error(node.source, noun .. " must be a list, with `- ` before each")
  end
  return node and node:items() or {}
end

---@param source string
---@param successor string
function syntax.warn_of_include(source, successor)
  engine.runtime.native.warn(("%s: ansible-core 2.19 refuses `include`; it counts as `%s`"):format(source, successor))
end

--- `action: copy src=a dest=b`, or a mapping with the key `module`.
---@param entry Entry
---@param node YamlNode
local function read_action(entry, node)
  local text = (node:get "module" or node).written
  if type(text) ~= "string" then
    problems.error(node.source, "this must start with a module's name")
  end
  local name, rest = text:match("^%s*({{.-}})%s*(.*)$")
  if not name then
    name, rest = text:match("^%s*(%S*)%s*(.*)$")
  end
  entry.action, entry.arguments = name, rest
end

--- Those of `include` that mean the same for `include_tasks`. The old one passed any other on to its tasks.
local OF_INCLUDE = { name = true, loop = true, loop_control = true, vars = true, when = true }

--- `include` was an import unless it had a loop or a variable in its file's name.
---@param entry Entry
local function read_old_include(entry)
  local file = entry.arguments --[[@as YamlNode]]
  local is_static = not entry.keywords.loop and (file:get "file" or file).data.kind == "text"
  for name in pairs(is_static and {} or entry.keywords) do
    if not OF_INCLUDE[name] then
      return
    end
  end
  entry.action = is_static and "import_tasks" or "include_tasks"
  syntax.warn_of_include(entry.source, entry.action)
end

---@param node YamlNode
---@return Entry
local function read_task(node)
  local entry = syntax.mapping(node, keywords.of_task, "a task")
  local others = {}
  for _, stray in ipairs(entry.strays) do
    local lookup = stray.name:match("^with_(.+)$")
    if lookup and entry.keywords.loop then
      problems.error(stray.source, "this task has a loop already")
    elseif lookup then
      entry.lookup, entry.keywords.loop = lookup, assert(node:get(stray.name))
    else
      others[#others + 1] = stray
    end
  end
  entry.strays = others
  local action = entry.keywords.action or entry.keywords.local_action
  if action then
    read_action(entry, action)
    return entry
  elseif not others[1] then
    problems.error(node.source, "this task names no module")
  end
  local place = 1
  for index = #others, 1, -1 do
    place = others[2] and modules.find(others[index].name) and index or place
  end
  entry.action = table.remove(others, place).name
  entry.arguments = node:get(entry.action)
  if entry.action:gsub("^ansible%.builtin%.", "") == "include" then
    read_old_include(entry)
  end
  return entry
end

---@param node YamlNode?
---@return Entry[]
function syntax.entries(node)
  local entries = {}
  for _, item in ipairs(syntax.items(node, "tasks")) do
    if item:get "block" or item:get "rescue" or item:get "always" then
      local entry = syntax.mapping(item, keywords.of_block, "a block")
      entry.block = syntax.entries(item:get "block")
      entry.rescue = entry.keywords.rescue and syntax.entries(entry.keywords.rescue)
      entry.always = entry.keywords.always and syntax.entries(entry.keywords.always)
      entries[#entries + 1] = entry
    elseif item.data.kind ~= "null" then
      entries[#entries + 1] = read_task(item)
    end
  end
  return entries
end

local files = {}

---@param path string
---@return Entry[]
function syntax.file(path)
  files[path] = files[path] or syntax.entries(engine.native.document(path))
  return files[path]
end

--- The variables that a mapping or a file sets.
---@param node YamlNode?
---@return Data
function syntax.variables(node)
  local kind = node and node.data.kind or "null"
  if node and kind == "unknown" then
    state.lacks_variables = node.source
  elseif node and kind ~= "map" and kind ~= "null" then
    problems.error(node.source, "variables must be a mapping, such as `port: 80`")
  end
  return node and kind == "map" and node.data or engine.native.data {}
end

return syntax
