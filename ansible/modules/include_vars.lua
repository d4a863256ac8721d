local engine = require "ansible.engine"
local paths = require "ansible.paths"
local state = require "ansible.state"
local syntax = require "ansible.syntax"
local values = require "ansible.values"

---@param args table
---@param task AnsibleTask
---@return string[]
local function files_in_folder(args, task)
  local role = task.frame.roles[#task.frame.roles]
  local base = role and role.path .. (args.dir:find("^vars/?") and "" or "/vars") or task.frame.folder
  local folder, files = paths.join(base, args.dir), {}
  if not paths.is_folder(folder) then
    task:fail(("there is no folder `%s`"):format(args.dir))
  end
  local names = paths.files_below(folder)
  -- A folder's own files come before those further down.
  table.sort(names, function(one, other)
    return one:gsub("[^/]*$", "\0%0", 1) < other:gsub("[^/]*$", "\0%0", 1)
  end)
  for _, path in ipairs(names) do
    local name, depth = path:match("[^/]*$"), select(2, path:gsub("/", "")) + 1
    local is_wanted = task:jinja("name is search(wanted)", { name = name, wanted = args.files_matching or "" })
    for _, ignored in ipairs(args.ignore_files or {}) do
      is_wanted = is_wanted and not task:jinja("name is search(ignored)", { name = name, ignored = ignored .. "$" })
    end
    if is_wanted and (args.depth == 0 or depth <= args.depth) then
      local is_known = engine.runtime.contains(args.extensions, name:match("%.([^.]*)$"))
      if not (is_known or args.ignore_unknown_extensions) then
        task:fail(("`%s` has none of the `extensions`"):format(path))
      end
      files[#files + 1] = is_known and paths.join(folder, path) or nil
    end
  end
  return files
end

return ansible.module {
  summary = "Set the variables of a file, or of a folder's files.",
  free_form = "file",
  args = {
    file = { "str" },
    name = { "str" },
    dir = { "str" },
    depth = { "int", default = 0 },
    files_matching = { "str" },
    ignore_files = { "list" },
    extensions = { "list", default = { "json", "yaml", "yml" } },
    ignore_unknown_extensions = { "bool", default = false },
    hash_behaviour = { "str", choices = { "replace" } },
  },
  reads_only = true,
  facts = true,
  run = function(args, task)
    if (args.file == nil) == (args.dir == nil) then
      task:fail "`include_vars` needs either `file` or `dir`"
    end
    local wanted = args.file and args.file:match("^(.-)\n?$")
    if wanted and task.entry.keywords.failed_when and not task:search("vars", wanted) then
      task:fail(("there is no file `%s` on the controller"):format(wanted))
    end
    local files = args.dir and files_in_folder(args, task) or { task:find("vars", wanted) }
    local all = values.merged()
    for _, file in ipairs(files) do
      all:merge(syntax.variables(engine.native.document(file)))
    end
    all = args.name and values.merged { [args.name] = all } or all
    for _, name in ipairs(all:keys()) do
      task:set_variable(name, all:get(name), state.included)
    end
    return {
      ansible_included_var_files = ansible.list(files),
      ansible_facts = function()
        return all
      end,
    }
  end,
}
