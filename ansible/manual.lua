-- What `deploy doc ansible` shows, from the declarations.

local engine = require "ansible.engine"
local keywords = require "ansible.keywords"
local modules = require "ansible.modules"
local paths = require "ansible.paths"
local problems = require "ansible.problems"
local native, runtime = engine.native, engine.runtime

local manual = {}

--- The names of the types that are not Ansible's own.
local TYPES = { data = "raw", secret = "str", unevaluated = "raw" }

---@param value any
---@return string
local function shown(value)
  if type(value) == "table" then
    return "[" .. table.concat(value, ", ") .. "]"
  end
  return type(value) == "string" and (value == "" or value:find("[%c ,]")) and json.encode(value) or tostring(value)
end

---@param module AnsibleModule
---@param name string
---@return table
local function describe_argument(module, name)
  local spec, choices, notes = module.args[name], {}, {}
  for index, choice in ipairs(spec.choices or {}) do
    choices[index] = shown(choice)
  end
  notes[#notes + 1] = spec.aliases and "Also `" .. table.concat(spec.aliases, "`, `") .. "`."
  notes[#notes + 1] = module.free_form == name and "It may stand right after the module's name." or nil
  return {
    name = name,
    type = TYPES[spec[1]] or spec[1],
    required = spec.required,
    default = spec.default ~= nil and shown(spec.default) or nil,
    choices = choices,
    doc = table.concat(notes, " "),
  }
end

---@param name string
---@return table
local function describe_module(name)
  local module, args = assert(modules.find(name)), {}
  for index, argument in ipairs(runtime.keys(module.args)) do
    args[index] = describe_argument(module, argument)
  end
  local is_qualified = name:find(".", 1, true) or module.is_own and not module.collection
  return {
    name = name,
    full_name = is_qualified and name or (module.collection or "ansible.builtin") .. "." .. name,
    own = module.is_own,
    summary = module.summary,
    differences = module.differences,
    args = args,
  }
end

---@param set table<string, true>
---@return string
local function keywords_text(set)
  local words = {}
  for _, name in ipairs(runtime.keys(set)) do
    local allowed = keywords.only[name]
    if not allowed or allowed[1] then
      words[#words + 1] = ("`%s`%s"):format(name, allowed and " (" .. table.concat(allowed, ", ") .. ")" or "")
    end
  end
  return table.concat(words, ", ")
end

---@return { title: string, text: string }[]
local function lists()
  local all = {}
  for index, level in ipairs { "play", "role", "block", "task" } do
    local text = keywords_text(keywords["of_" .. level]) .. (level == "task" and ", and `with_` before a lookup" or "")
    all[index] = { title = "Keywords of a " .. level, text = text }
  end
  for _, title in ipairs { "Filter", "Test", "Lookup" } do
    all[#all + 1] =
      { title = title .. "s", text = "`" .. table.concat(native.plugin_names(title:lower()), "`, `") .. "`" }
  end
  return all
end

---@param only_own boolean? Only the project's modules.
---@return { modules: table[], lists: table[], problems: string[] }
function manual.describe(only_own)
  local names = runtime.extend(only_own and {} or modules.built_in_names())
  local folder = runtime.native.folder .. "/ansible/modules"
  for _, file in ipairs(paths.is_folder(folder) and paths.files_below(folder) or {}) do
    local name = file:match("^(%w[%w_.]*)%.lua$")
    if name then
      names[name] = true
    end
  end
  local described = { modules = {}, lists = lists(), problems = {} }
  for _, name in ipairs(runtime.keys(names)) do
    local problem, module = problems.catch(describe_module, name)
    local why = problem and problems.placed(("ansible/modules/%s.lua"):format(name), problem.message)
    table.insert(why and described.problems or described.modules, why or module)
  end
  return described
end

return manual
