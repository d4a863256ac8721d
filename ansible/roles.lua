-- Roles: their files, their dependencies and their place in a play.

local engine = require "ansible.engine"
local frames = require "ansible.frames"
local gathering = require "ansible.facts"
local includes = require "ansible.includes"
local keywords = require "ansible.keywords"
local paths = require "ansible.paths"
local problems = require "ansible.problems"
local progress = require "ansible.progress"
local runner = require "ansible.runner"
local specs = require "ansible.specs"
local state = require "ansible.state"
local syntax = require "ansible.syntax"
local values = require "ansible.values"
local native, runtime = engine.native, engine.runtime

---@class Role
---@field name string
---@field full_name string With its collection.
---@field collection string?
---@field path string
---@field entry_point string
---@field tasks_file string?
---@field handlers_file string?
---@field defaults Data
---@field vars Data
---@field meta YamlNode?

--- A role as one line uses it.
---@class RoleUse
---@field role Role
---@field frame Frame That of its tasks.
---@field dependencies RoleUse[]
---@field key string Equal for the uses of which only the first runs.
---@field allows_duplicates boolean?
---@field validates boolean

--- The files to use in place of `main`, and what else an include can say.
---@class RoleOptions
---@field tasks_from string?
---@field handlers_from string?
---@field defaults_from string?
---@field vars_from string?
---@field allow_duplicates boolean?
---@field rolespec_validate boolean?

local roles = {}

---@param path string
---@param part string
---@param from string?
---@param source string
---@return string?
local function part_file(path, part, from, source)
  local file = paths.with_ending(paths.join(path .. "/" .. part, from or "main"))
  if from and not file then
    problems.error(source, ("the role has no `%s/%s`"):format(part, from))
  end
  return file
end

--- Those of a file, or of each file in a folder.
---@param path string?
---@return Data
local function read_variables(path)
  local all = native.data {}
  for _, name in ipairs(path and (paths.is_folder(path) and paths.files_below(path) or { "." }) or {}) do
    if name == "." or name:find("%.ya?ml$") or name:find("%.json$") or not name:find("%.[^/]*$") then
      all:merge(syntax.variables(native.document(paths.join(assert(path), name))))
    end
  end
  return all
end

---@param name string
---@param options RoleOptions
---@param frame Frame
---@return Role
local function load(name, options, frame)
  local path, collection = paths.role(name, frame)
  if not path then
    local folders = table.concat(paths.role_folders(frame), ", ")
    return problems.error(frame.source, ("there is no role `%s` in %s, nor in a collection"):format(name, folders))
  end
  local short, meta = path:match("[^/]*$"), part_file(path, "meta", nil, frame.source)
  return {
    name = (collection or name:find("/")) and short or name,
    full_name = collection and collection .. "." .. short or name,
    collection = collection,
    path = path,
    entry_point = options.tasks_from and options.tasks_from:gsub("%.ya?ml$", "") or "main",
    tasks_file = part_file(path, "tasks", options.tasks_from, frame.source),
    handlers_file = part_file(path, "handlers", options.handlers_from, frame.source),
    defaults = read_variables(part_file(path, "defaults", options.defaults_from, frame.source)),
    vars = read_variables(part_file(path, "vars", options.vars_from, frame.source)),
    meta = meta and native.document(meta),
  }
end

---@param role Role
---@param outer Frame
---@return Frame
local function enter(role, outer)
  local names, folders = {}, {}
  for _, parent in ipairs(outer.roles) do
    if parent.path == role.path and parent.entry_point == role.entry_point and outer.is_dependency then
      problems.error(outer.source, ("the role `%s` depends on itself"):format(role.name))
    end
    table.insert(names, 1, parent.full_name)
    table.insert(folders, 1, parent.path)
  end
  local frame = frames.with_data(frames.called(outer), {
    role_path = role.path,
    role_name = role.name,
    ansible_role_name = role.full_name,
    ansible_collection_name = role.collection or native.null,
    ansible_parent_role_names = not outer.is_dependency and names[1] and names or nil,
    ansible_parent_role_paths = not outer.is_dependency and folders[1] and folders or nil,
  })
  frame.roles, frame.role_run, frame.is_dependency = values.joined(outer.roles, { role }), {}, nil
  frame.defaults = values.joined(outer.defaults, { role.defaults })
  frame.role_vars = values.joined(outer.role_vars, { role.vars })
  frame.collections = values.joined({ role.collection }, frames.texts(frame, role.meta and role.meta:get "collections"))
  return frame
end

--- Each role that it depends on, however far down.
---@param use RoleUse
---@return RoleUse[]
local function all_dependencies(use)
  local all = {}
  for _, dependency in ipairs(use.dependencies) do
    all = values.joined(all, all_dependencies(dependency), { dependency })
  end
  return all
end

---@param name string
---@param options RoleOptions
---@param outer Frame
---@param own_vars Data? Those of an item of `roles`, which win over the role's.
---@return RoleUse
function roles.use(name, options, outer, own_vars)
  local role = load(name, options, outer)
  local frame, meta = enter(role, outer), role.meta
  frame.role_vars[#frame.role_vars + 1] = own_vars
  local use = { role = role, frame = frame, dependencies = {}, key = role.path .. " " .. role.entry_point }
  use.allows_duplicates = options.allow_duplicates or frames.boolean(frame, meta and meta:get "allow_duplicates")
  use.validates = options.rolespec_validate ~= false
  for index, node in ipairs(syntax.items(meta and meta:get "dependencies", "`dependencies`")) do
    use.dependencies[index] = roles.use_of_item(node, frames.with(frame, { is_dependency = true }))
  end
  for index, dependency in ipairs(all_dependencies(use)) do
    table.insert(frame.defaults, index, dependency.role.defaults)
    table.insert(frame.role_vars, #outer.role_vars + index, dependency.role.vars)
  end
  return use
end

--- The same text for nodes that were written alike.
---@param node YamlNode
---@return string
local function fingerprint(node)
  local parts, keys = { tostring(node.written) }, node:keys()
  table.sort(keys)
  for _, key in ipairs(keys) do
    parts[#parts + 1] = key .. "=" .. fingerprint(assert(node:get(key)))
  end
  for _, item in ipairs(node:items()) do
    parts[#parts + 1] = fingerprint(item)
  end
  return "(" .. table.concat(parts, ",") .. ")"
end

--- For `include_role` and `import_role`. To Ansible that is another use than a listed one or a dependency, and so is
--- each with other `vars`, and each turn of a loop.
---@param args table
---@param entry Entry
---@param outer Frame
---@return RoleUse
function roles.use_of_task(args, entry, outer)
  local use, own = roles.use(args.name, args, outer), entry.keywords
  use.key = use.key .. " task " .. (own.vars and fingerprint(own.vars) or "")
  use.allows_duplicates = use.allows_duplicates or own.loop ~= nil
  return use
end

--- For an item of `roles` or `dependencies`: a name, or a mapping with keywords and parameters.
---@param node YamlNode
---@param outer Frame
---@return RoleUse
function roles.use_of_item(node, outer)
  local is_mapping = node.data.kind == "map"
  local entry = is_mapping and syntax.mapping(node, keywords.of_role, "a role")
    or { source = node.source, keywords = {}, strays = {} }
  local own, params, marks = entry.keywords, native.data {}, {}
  local frame = frames.enter(outer, { source = entry.source, keywords = runtime.extend(own) })
  for _, stray in ipairs(entry.strays) do
    params:set(stray.name, assert(node:get(stray.name)).data)
    marks[#marks + 1] = stray.name .. fingerprint(assert(node:get(stray.name)))
  end
  for _, name in ipairs { "tags", "vars", "when" } do
    marks[#marks + 1] = own[name] and name .. fingerprint(own[name])
  end
  table.sort(marks)
  frame.vars, frame.params = outer.vars, values.joined(outer.params, { params })
  local name = frames.text(frame, own.role or own.name or not is_mapping and node or nil)
  local use = roles.use(name or problems.error(node.source, "this needs `role`"), {}, frame, syntax.variables(own.vars))
  use.key = use.key .. table.concat(marks)
  return use
end

--- Declares its handlers, and those of the roles that it brings along.
---@param use RoleUse
---@param is_public boolean? The rest of the play sees its variables.
function roles.announce(use, is_public)
  local role, frame, folders = use.role, use.frame, {}
  for _, dependency in ipairs(use.dependencies) do
    roles.announce(dependency, is_public)
  end
  if is_public then
    frame.play.role_defaults:merge(role.defaults)
    frame.play.role_vars:merge(role.vars)
  end
  for index, part in ipairs { "defaults", "handlers", "meta", "tasks", "templates", "vars" } do
    folders[index] = role.path .. "/" .. part
  end
  gathering.expect(folders, frame.source)
  if role.handlers_file then
    runner.declare_handlers(
      syntax.file(role.handlers_file),
      frames.with(frame, { folder = paths.folder_of(role.handlers_file) })
    )
  end
  if role.tasks_file then
    runner.announce(syntax.file(role.tasks_file), includes.in_file(frame, role.tasks_file))
  end
end

--- Whether roles that are listed or imported share their variables with the play.
---@return boolean
function roles.are_public()
  return not values.boolean_setting("private_role_vars", false)
end

---@param use RoleUse
function roles.run(use)
  local role, play = use.role, use.frame.play
  for index, dependency in ipairs(use.dependencies) do
    progress.within({ 1, index }, roles.run, dependency)
  end
  if play.completed[use.key] and not use.allows_duplicates then
    return
  end
  local before = state.tasks_run
  progress.within(2, runner.run, use.validates and specs.tasks(role) or {}, use.frame)
  if role.tasks_file then
    progress.within(3, runner.run, syntax.file(role.tasks_file), includes.in_file(use.frame, role.tasks_file))
  end
  play.completed[use.key] = play.completed[use.key] or state.tasks_run > before or nil
end

return roles
