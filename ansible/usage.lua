-- Finds out beforehand whether hosts have to do with each other, from the words in all that a playbook or a role may
-- come to. Where they have not, no host waits for another or keeps anything for it.

local engine = require "ansible.engine"
local frames = require "ansible.frames"
local paths = require "ansible.paths"
local problems = require "ansible.problems"
local values = require "ansible.values"
local native = engine.native

---@class Uses
---@field is_playbook boolean?
---@field values boolean? Hosts publish their variables.
---@field steps boolean? They tell each task that they come to.
---@field meetings boolean? Some tasks wait for the other hosts.
---@field controller boolean? Some tasks may write files on the controller.
---@field delegate_facts boolean?
---@field run_once boolean?
---@field end_play boolean?
---@field paths string[]? The files and folders that were searched.

local usage = {}

local WORDS = {
  hostvars = "values steps meetings",
  delegate_facts = "values steps meetings delegate_facts",
  play_hosts = "steps meetings",
  play_batch = "steps meetings",
  run_once = "meetings run_once",
  end_play = "meetings end_play",
  end_batch = "meetings",
  any_errors_fatal = "meetings",
  max_fail_percentage = "meetings",
  delegate_to = "meetings controller",
  local_action = "meetings controller",
  ["fetch:"] = "meetings controller",
  ["connection:"] = "controller",
  ["hosts: "] = "controller",
}
--- The longer forms are no words of the table, and say nothing of other hosts' progress.
local PATTERN = [[hostvars(\[ *inventory_hostname *\])?|play_hosts(_all)?|hosts: .*(localhost|127\.0\.0\.1)|]]
  .. "delegate_facts|play_batch|run_once|end_play|end_batch|any_errors_fatal|max_fail_percentage|delegate_to|"
  .. "local_action|fetch:|connection:"
local ROLE_PARTS = { "defaults", "handlers", "meta", "tasks", "templates", "vars" }
local TASK_FILES = { import_playbook = true, import_tasks = true, include_tasks = true }
local OTHER_FILES = { include_vars = "vars", vars_files = "vars", template = "templates" }
local ROLES = { roles = true, dependencies = true, include_role = true, import_role = true }

---@class Search
---@field uses Uses
---@field seen table<string, true>

---@param search Search
---@param word string
local function note_word(search, word)
  for name in (WORDS[word:match("^hosts: ") or word] or ""):gmatch("%S+") do
    search.uses[name] = true
  end
end

--- Reads a file or a folder, or else the inventory.
---@param search Search
---@param path string?
---@return boolean is_new
local function read(search, path)
  if path and (search.seen[path] or not controller.stat(path)) then
    return false
  elseif path then
    search.seen[path] = true
    table.insert(search.uses.paths, path)
  end
  for _, word in ipairs(native.matches_in(PATTERN, path)) do
    note_word(search, word)
  end
  return true
end

--- The names that a keyword's value gives, as they were written.
---@param node YamlNode
---@param keys string[] Where a mapping has the name.
---@return string[]
local function names_in(node, keys)
  local names = {}
  for _, item in ipairs(node.data.kind == "list" and node:items() or { node }) do
    local found = item
    for _, key in ipairs(keys) do
      found = item:get(key) or found
    end
    local text = type(found.written) == "string" and found.written or nil
    for _, key in ipairs(keys) do
      text = text and (text:match(key .. "=['\"]?([^%s'\"]+)") or text)
    end
    names[#names + 1] = text
  end
  return names
end

local walk

---@param search Search
---@param path string
---@param frame Frame
local function walk_file(search, path, frame)
  local problem, root = problems.catch(native.document, path)
  if not problem then
    walk(search, root, frames.with(frame, { folder = paths.folder_of(path) }))
  end
end

---@param search Search
---@param name string
---@param frame Frame
local function add_role(search, name, frame)
  local path, collection = paths.role(name, frame)
  if not path then
    return name:find("{{", 1, true) and note_word(search, "hostvars")
  end
  local inner = frames.with(frame, { roles = { { path = path } } })
  inner.collections = values.joined({ collection }, frame.collections)
  for _, part in ipairs(ROLE_PARTS) do
    local folder = path .. "/" .. part
    if read(search, folder) and native.matches_in("_role|dependencies", folder)[1] and paths.is_folder(folder) then
      for _, file in ipairs(paths.files_below(folder)) do
        walk_file(search, folder .. "/" .. file, inner)
      end
    end
  end
end

--- A role's own folders are read whole. Elsewhere, a name with Jinja may lead anywhere.
---@param search Search
---@param name string
---@param frame Frame
---@param is_playbook boolean
local function add_tasks(search, name, frame, is_playbook)
  name = name:gsub("^{{ *playbook_dir *}}", (frame.play.folder:gsub("%%", "%%%%")))
  for _, folder in ipairs { frame.folder, frame.play.folder } do
    local path = paths.join(folder, name)
    if not paths.is_folder(path) and read(search, path) then
      local play = is_playbook and { folder = paths.folder_of(path) } or frame.play
      read(search, play.folder .. "/templates")
      return walk_file(search, path, frames.with(frame, { play = play }))
    elseif search.seen[path] then
      return
    end
  end
  if not frame.roles[1] and (is_playbook or name:find("{{", 1, true)) then
    note_word(search, "hostvars")
  end
end

---@param search Search
---@param node YamlNode
---@param frame Frame
function walk(search, node, frame)
  local collections = node:get "collections"
  frame = collections and frames.with(frame, { collections = names_in(collections, {}) }) or frame
  for _, item in ipairs(node:items()) do
    walk(search, item, frame)
  end
  for _, key in ipairs(node:keys()) do
    local word, value = key:match("[^.]*$"), assert(node:get(key))
    local names = (ROLES[word] or TASK_FILES[word] or OTHER_FILES[word])
      and names_in(value, ROLES[word] and { "name", "role" } or { "file", "src" })
    for _, name in ipairs(names or {}) do
      if ROLES[word] then
        add_role(search, name, frame)
      elseif TASK_FILES[word] then
        add_tasks(search, name, frame, word == "import_playbook")
      else
        for _, folder in ipairs { frame.folder, frame.play.folder, frame.play.folder .. "/" .. OTHER_FILES[word] } do
          local path = paths.join(folder, name)
          read(search, paths.is_folder(path) and frame.play.folder .. "/templates" or path)
        end
      end
    end
    if not names then
      walk(search, value, frame)
    end
  end
end

--- One host finds it out for all.
---@param key string
---@param add fun(search: Search)
---@return Uses
local function once(key, add)
  local kept = native.kept(key)
  if not kept then
    local search = { uses = { paths = {}, controller = native.has_local_host() or nil }, seen = {} }
    read(search, nil)
    add(search)
    if values.boolean_setting("any_errors_fatal", false) then
      note_word(search, "any_errors_fatal")
    end
    kept = native.keep(key, search.uses)
  end
  return kept:plain()
end

---@param path string
---@param frame Frame
---@return Uses
function usage.of_playbook(path, frame)
  return once("uses", function(search)
    search.uses.is_playbook = true
    add_tasks(search, path, frame, true)
  end)
end

---@param name string
---@param frame Frame
---@return Uses
function usage.of_role(name, frame)
  return once("uses " .. name, function(search)
    add_role(search, name, frame)
  end)
end

return usage
