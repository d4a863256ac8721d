local WITH_COLONS = { passwd = true, shadow = true, group = true, gshadow = true }

---@param line string
---@param separator string? Without one, at white space.
---@return string[]
local function split(line, separator)
  if not separator then
    return regex.split([[\s+]], line:match("^%s*(.-)%s*$"))
  end
  local fields = {}
  for field in (line .. separator):gmatch("(.-)" .. separator:gsub("%p", "%%%0")) do
    fields[#fields + 1] = field
  end
  return fields
end

--- By their first fields. A key that comes several times has a list of its entries.
---@param lines string[]
---@param separator string?
---@return table
local function entries(lines, separator)
  local found = {}
  for _, line in ipairs(lines) do
    local fields = split(line, separator)
    local key = table.remove(fields, 1)
    found[key] = found[key] or {}
    table.insert(found[key], ansible.list(fields))
  end
  for key, all in pairs(found) do
    found[key] = all[2] and all or all[1]
  end
  return found
end

return ansible.module {
  summary = "Set the fact `getent_DATABASE` from one of the host's databases.",
  args = {
    database = { "str", required = true },
    key = { "str" },
    split = { "str" },
    service = { "str" },
    fail_key = { "bool", default = true },
  },
  reads_only = true,
  facts = function(args)
    return { "getent_" .. args.database }
  end,
  run = function(args, task)
    if args.split == "" then
      task:fail "`split` cannot be empty"
    end
    local name, lines = "getent_" .. args.database, task:get(facts.server.getent(args.database, args.key, args.service))
    if lines then
      return { ansible_facts = { [name] = entries(lines, args.split or WITH_COLONS[args.database] and ":" or nil) } }
    end
    local message = ("%s has no entry for %s"):format(args.database, args.key)
    return args.fail_key and task:fail(message)
      or { msg = message, ansible_facts = { [name] = { [args.key] = ansible.null } } }
  end,
}
