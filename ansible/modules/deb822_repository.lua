--- The arguments that become a field of the same name, by type.
local FIELDS = {
  bool = "allow_downgrade_to_insecure allow_insecure allow_weak by_hash check_date check_valid_until "
    .. "enabled pdiffs trusted",
  int = "date_max_future",
  str = "inrelease_path",
  list = "languages targets",
}
local IRREGULAR = { name = "X-Repolib-Name", uris = "URIs" }

local declared = {
  name = { "str", required = true },
  state = { "str", default = "present", choices = { "present", "absent" } },
  types = { "list", default = { "deb" } },
  uris = { "list" },
  suites = { "list" },
  components = { "list" },
  architectures = { "list" },
  signed_by = { "str" },
  mode = { "mode", default = "0644" },
}
local further = { name = true }
for kind, names in pairs(FIELDS) do
  for name in names:gmatch("%S+") do
    declared[name], further[name] = { kind }, true
  end
end

---@param name string
---@return string
local function field_of(name)
  return IRREGULAR[name] or (name:gsub("_", "-"):gsub("%f[%a]%a", string.upper))
end

return ansible.module {
  summary = "Keep a source in the deb822 format, with its key.",
  differences = {
    "A source with which apt could not read its sources, or whose key is none, is refused.",
    "The result has no `repo` or `key_filename`.",
  },
  args = declared,
  run = function(args, task)
    local order, options = {}, {}
    -- Ansible writes the fields in the order of its arguments' names.
    for name, value in pairs(args) do
      order[#order + 1] = field_of(name)
      if further[name] then
        options[field_of(name)] = type(value) == "table" and table.concat(value, " ") or value
      end
    end
    local filename = args.name:lower():gsub("[_%s]+", "-"):gsub("[^%w-]", "")
    task:call("apt.sources_file", {
      filename = filename,
      present = args.state == "present",
      types = args.types,
      uris = args.uris,
      suites = args.suites,
      components = args.components,
      architectures = args.architectures,
      signed_by = args.signed_by,
      options = options,
      order = order,
      indent = 4,
      verbatim_key = true,
      mode = args.mode,
    })
    return { dest = ("/etc/apt/sources.list.d/%s.sources"):format(filename) }
  end,
}
