local SECONDS_A_YEAR = 365 * 86400
local DAYS = {
  min = "password_expire_min",
  max = "password_expire_max",
  warn = "password_expire_warn",
  inactive = "password_expire_account_disable",
}
local FIELDS = { uid = "uid", group = "gid", comment = "comment", home = "home", shell = "shell" }

---@param args table
---@param task AnsibleTask
---@return string[]?
local function group_names(args, task)
  local names = args.groups and {}
  for _, name in ipairs(args.groups and regex.split(",", table.concat(args.groups, ",")) or {}) do
    name = name:match("^%s*(.-)%s*$")
    if name:find("^%d+$") then
      local group = task:get(facts.server.group(tonumber(name)))
      name = group and group.name or task:fail(("the group %s does not exist"):format(name))
    end
    names[#names + 1] = name ~= "" and name or nil
  end
  return names
end

---@param args table
---@param task AnsibleTask
---@return string|false|nil
local function expiry(args, task)
  if args.expires and args.expires >= 0 and args.expires < SECONDS_A_YEAR then
    task:unsupported("`expires` in 1970", "give a later time that has passed")
  end
  return args.expires and args.expires >= 0 and os.date("!%Y-%m-%d", math.floor(args.expires)) --[[@as string]]
end

---@param args table
---@return table?
local function password_days(args)
  local days = {}
  for kind, name in pairs(DAYS) do
    days[kind] = args[name] and args[name] >= 0 and args[name]
  end
  return next(days) and days
end

---@param args table
---@param task AnsibleTask
---@return table
local function account(args, task)
  return {
    user = args.name,
    uid = args.uid,
    unique = not args.non_unique,
    system = args.system,
    group = args.group,
    own_group = "useradd",
    groups = group_names(args, task),
    append = args.append,
    comment = args.comment,
    shell = args.shell,
    home = args.home,
    ensure_home = args.create_home and "missing",
    move_home = args.move_home,
    skeleton = args.skeleton,
    password = args.update_password == "always" and args.password or nil,
    -- useradd gives the same.
    first_password = args.password or "!",
    password_locked = args.password_lock == nil and "any" or args.password_lock,
    password_days = password_days(args),
    expires = expiry(args, task),
  }
end

--- Makes the key unless a file is there, and adds its fields to the result.
---@param args table
---@param task AnsibleTask
---@param fields table
local function generate_key(args, task, fields)
  local user, host_name = task:get(facts.server.user(args.name), facts.server.hostname())
  local path = args.ssh_key_file or (".ssh/id_" .. args.ssh_key_type)
  path = path:find("^/") and path or user.home:gsub("/*$", "/", 1) .. path
  local private, public, home = task:get(fs.lookup(path), fs.lookup(path .. ".pub"), fs.lookup(user.home))
  if not home.type and not (args.ssh_key_file or ""):find("^/") then
    task:fail(("the home of %s does not exist"):format(args.name))
  elseif args.force or not (private.type or public.type) then
    task:call("ssh.keypair", {
      path = path,
      user = args.name,
      type = args.ssh_key_type,
      bits = args.ssh_key_type ~= "ed25519" and args.ssh_key_bits ~= 0 and args.ssh_key_bits or nil,
      comment = args.ssh_key_comment or ("ansible-generated on " .. host_name),
      renew = args.force,
      force_backup = false,
    })
  end
  local file = task:get_for_result(fs.lookup(path .. ".pub", { follow = true, detail = "content" }))
  local listed = task:get_for_result(facts.server.output("ssh-keygen -l -f " .. quote(path)))
  fields.ssh_key_file = path
  function fields.ssh_public_key()
    local content = file().content
    return type(content) == "string" and content:match("^%s*(.-)%s*$") or content or ansible.null
  end
  function fields.ssh_fingerprint()
    return listed().stdout:match("[^\n]*")
  end
end

---@param args table
---@param task AnsibleTask
---@param before fun(): table|false
---@return table
local function describe(args, task, before)
  local after = task:get_for_result(facts.server.user(args.name))
  ---@type table<string, any>
  local fields =
    { password = args.password and "NOT_LOGGING_PASSWORD", groups = args.groups and table.concat(args.groups, ",") }
  for name, own in pairs(FIELDS) do
    fields[name] = function()
      return after()[own]
    end
  end
  for name, had_to_exist in pairs { append = true, move_home = true, system = false, create_home = false } do
    fields[name] = function()
      if (before() ~= false) == had_to_exist then
        return args[name]
      end
    end
  end
  return fields
end

return ansible.module {
  summary = "Keep a local user present, with its groups, home, password and SSH key, or absent.",
  differences = {
    "A `password` that is empty or no hash is an error, and so is an `expires` for root.",
    "A task fails that would lock the run's own login out, or take it out of sudo's group.",
    "`remove` leaves a home that is not the user's alone, also with `force`, and that is no failure.",
    "With a new `uid`, the user's crontab follows.",
    "The result has no `stdout` or `stderr`.",
  },
  args = {
    name = { "str", required = true, aliases = { "user" } },
    state = { "str", default = "present", choices = { "present", "absent" } },
    uid = { "int" },
    non_unique = { "bool", default = false },
    system = { "bool", default = false },
    group = { "str" },
    groups = { "list" },
    append = { "bool", default = false },
    comment = { "str" },
    shell = { "path" },
    home = { "path" },
    create_home = { "bool", default = true, aliases = { "createhome" } },
    move_home = { "bool", default = false },
    skeleton = { "str" },
    password = { "secret" },
    update_password = { "str", default = "always", choices = { "always", "on_create" } },
    password_lock = { "bool" },
    password_expire_min = { "int" },
    password_expire_max = { "int" },
    password_expire_warn = { "int" },
    password_expire_account_disable = { "int" },
    expires = { "float" },
    remove = { "bool", default = false },
    force = { "bool", default = false },
    generate_ssh_key = { "bool", default = false },
    ssh_key_type = { "str", default = "rsa", choices = { "rsa", "ecdsa", "ed25519" } },
    ssh_key_bits = { "int" },
    ssh_key_file = { "path" },
    ssh_key_comment = { "str" },
    ["local"] = { "bool", choices = { false } },
  },
  run = function(args, task)
    -- No account can have such a name.
    if args.state == "absent" and args.name:find("[:,]") then
      return { name = args.name, state = args.state }
    end
    local before, fields = task:get_for_result(facts.server.user(args.name)), {}
    if args.state == "present" then
      task:call("server.user", account(args, task))
      fields = describe(args, task, before)
      if args.generate_ssh_key then
        generate_key(args, task, fields)
      end
    else
      local call = { user = args.name, present = false, force = args.force, remove_home = args.remove and "with_user" }
      task:call("server.user", call)
      for _, name in ipairs { "force", "remove" } do
        fields[name] = function()
          if before() then
            return args[name]
          end
        end
      end
    end
    return merge(fields, { name = args.name, state = args.state })
  end,
}
