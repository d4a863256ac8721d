-- Where Ansible looks for roles, task files and files of variables on the controller.

local engine = require "ansible.engine"
local values = require "ansible.values"
local native = engine.native

local paths = {}

local ROLE_FOLDERS = "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles"
local COLLECTION_FOLDERS = "~/.ansible/collections:/usr/share/ansible/collections"

--- Without `.` and `..`, so that a file has one name.
---@param folder string
---@param name string
---@return string
function paths.join(folder, name)
  local parts = {}
  for part in (name:sub(1, 1) == "/" and name or folder .. "/" .. name):gmatch("[^/]+") do
    if part == ".." then
      parts[#parts] = nil
    elseif part ~= "." then
      parts[#parts + 1] = part
    end
  end
  return "/" .. table.concat(parts, "/")
end

---@param path string
---@return string
function paths.folder_of(path)
  return paths.join(path, "..")
end

--- Links are followed.
---@param path string
---@return boolean
function paths.is_folder(path)
  local found = controller.stat(path)
  return found
    and (found.type == "directory" or found.type == "link" and paths.is_folder(paths.join(path .. "/..", found.target)))
end

--- The first of `stem` with one of Ansible's endings, or none.
---@param stem string
---@return string?
function paths.with_ending(stem)
  for _, ending in ipairs { ".yml", ".yaml", ".json", "" } do
    if controller.stat(stem .. ending) then
      return stem .. ending
    end
  end
end

--- The files below a folder, in order, without hidden ones and backups.
---@param folder string
---@return string[] names From that folder.
function paths.files_below(folder)
  local names = {}
  for _, entry in ipairs(controller.tree(folder)) do
    local is_hidden = ("/" .. entry.path):find("/%.") or entry.path:find("~$")
    names[#names + 1] = entry.type ~= "directory" and not is_hidden and entry.path or nil
  end
  return names
end

---@param collection string Such as "acme.tools".
---@param frame Frame
---@return string?
function paths.collection(collection, frame)
  local folders =
    values.joined({ frame.play.folder .. "/collections" }, native.folders("collections_path", COLLECTION_FOLDERS))
  for _, folder in ipairs(folders) do
    local path = folder:gsub("/ansible_collections/?$", "") .. "/ansible_collections/" .. collection:gsub("%.", "/")
    if paths.is_folder(path) then
      return path
    end
  end
end

--- The folders that a role's name is tried in, after those of collections.
---@param frame Frame
---@return string[]
function paths.role_folders(frame)
  local play, parent = frame.play, frame.roles[#frame.roles]
  local beside = { parent and paths.folder_of(parent.path) }
  return values.joined({ play.folder .. "/roles" }, native.folders("roles_path", ROLE_FOLDERS), beside, { play.folder })
end

---@param name string
---@param frame Frame
---@return string? path
---@return string? collection
function paths.role(name, frame)
  local named, short = name:match("^([%w_]+%.[%w_]+)%.([%w_.]+)$")
  for _, collection in ipairs(named and { named } or frame.collections) do
    local folder = paths.collection(collection, frame)
    local path = folder and paths.join(folder .. "/roles", short and short:gsub("%.", "/") or name)
    if path and paths.is_folder(path) then
      return path, collection
    end
  end
  for _, folder in ipairs(paths.role_folders(frame)) do
    if paths.is_folder(paths.join(folder, name)) then
      return paths.join(folder, name)
    end
  end
end

--- The folders in which an include or an import looks for a task file.
---@param frame Frame
---@return string[]
function paths.task_folders(frame)
  local folders, role = { frame.folder }, frame.roles[#frame.roles]
  for index = #frame.files, 1, -1 do
    folders[#folders + 1] = paths.folder_of(frame.files[index])
  end
  return values.joined(folders, role and { role.path .. "/tasks", role.path } or {}, { frame.play.folder })
end

return paths
