-- The Python plugins that Ansible would load from a project and its roles.

local engine = require "ansible.engine"
local paths = require "ansible.paths"
local native, runtime = engine.native, engine.runtime

local plugins = {}

--- The kind of plugin in a folder of this name, which is also that of the setting for further folders.
local KINDS = {
  action_plugins = "module",
  filter_plugins = "filter",
  library = "module",
  lookup_plugins = "lookup",
  test_plugins = "test",
}

--- The file of each, by kind and name.
local files = { module = {}, filter = {}, lookup = {}, test = {} }
local has_read, hides_built_in = {}, false

--- A file of filters or tests gives them as the keys of a dict, in a method of that name.
---@param kind string
---@param path string
---@return string[]
local function names_in(kind, path)
  local stem, ending = path:match("([^/.]*)([^/]*)$")
  if kind == "module" or kind == "lookup" then
    local is_code = ending == ".py" or kind == "module" and not runtime.contains({ ".yml", ".yaml", ".md" }, ending)
    return is_code and { stem } or {}
  end
  local file <close> = ending == ".py" and io.open(path) or nil
  local method = file and file:read("a"):match("def%s+" .. kind .. "s%s*%b()(.*)") or ""
  local names = {}
  for name in method:gsub("\n%s*def%s.*", ""):gsub("\nclass%s.*", ""):gmatch("['\"]([%w_]+)['\"]%s*:") do
    names[#names + 1] = name
  end
  return names
end

---@param kind string
---@param folder string
local function read(kind, folder)
  for _, file in ipairs(paths.is_folder(folder) and paths.files_below(folder) or {}) do
    local path = paths.join(folder, file)
    for _, name in ipairs(names_in(kind, path)) do
      files[kind][name] = files[kind][name] or path
      hides_built_in = hides_built_in or kind ~= "module" and runtime.contains(native.plugin_names(kind), name)
    end
  end
end

--- That of a playbook or a role. Its plugins serve all that comes after.
---@param top string
function plugins.add_folder(top)
  local is_first = not next(has_read)
  for _, name in ipairs(not has_read[top] and runtime.keys(KINDS) or {}) do
    read(KINDS[name], top .. "/" .. name)
    local usual = "~/.ansible/plugins/" .. (name == "library" and "modules" or name:match("^%a+"))
    for _, folder in ipairs(is_first and native.folders(name, usual) or {}) do
      read(KINDS[name], folder)
    end
  end
  has_read[top] = true
end

--- Whether a filter, a test or a lookup that we have stands for another here.
---@return boolean
function plugins.hide_built_in()
  return hides_built_in
end

---@param path string?
---@return string?
local function shown(path)
  local top = runtime.native.folder .. "/"
  return path and path:sub(1, #top) == top and path:sub(#top + 1) or path
end

--- The file that Ansible would take a name from, if it is one of these.
---@param kind string
---@param name string
---@return string?
function plugins.find(kind, name)
  return shown(files[kind][(name:gsub("^ansible%.legacy%.", ""))])
end

--- The same for a module, which may also be of the collection that the role is in.
---@param name string
---@param frame Frame
---@return string?
function plugins.find_module(name, frame)
  local role = frame.roles[#frame.roles]
  local own = role and role.collection
  local short = own and (name:sub(1, #own + 1) == own .. "." and name:sub(#own + 2) or name)
  for _, kind in ipairs(own and { "action", "modules" } or {}) do
    local path = paths.join(role.path, ("../../plugins/%s/%s.py"):format(kind, short))
    if controller.stat(path) then
      return shown(path)
    end
  end
  return plugins.find("module", name)
end

return plugins
