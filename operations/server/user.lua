local accounts = require "deploy.accounts.changes"
local keys = require "operations.server._keys"
local shadow = require "operations.server._shadow"
local user = require "operations.server._user"

-- A lock, a hash in crypt's modular form or one in its oldest. An empty one would let anybody in.
local HASH = [[^(\*+|\*LK\*|!+\*?|!*\$[0-9a-z]+\$.+|!*[./0-9A-Za-z]{13})$]]

---@param args table
local function check_fields(args)
  for _, field in ipairs { "home", "shell", "comment", "password", "first_password" } do
    if args[field] and secret.reveal(args[field]):find("[%c:]") then
      refuse(("`%s` cannot hold a colon or a line break, which would break the account files"):format(field))
    end
  end
  -- A password that is taken for its hash would lie in /etc/shadow as it is, and open nothing.
  for _, field in ipairs { "password", "first_password" } do
    if args[field] and not regex.test(HASH, secret.reveal(args[field], "*")) then
      local why = '`%s` is a hash, as `hash.crypt(password, salt)` gives it, or "*" for none; never the password itself'
      refuse(why:format(field))
    end
  end
  for _, field in ipairs { "home", "shell" } do
    if args[field] and args[field]:sub(1, 1) ~= "/" then
      refuse(("`%s` must be an absolute path"):format(field))
    end
  end
end

--- Keys that `_create_only` has left out are still their block's.
local keys_left_alone = operation {
  observe = function(args, seen)
    local file = seen.user and select(2, keys.paths(args, seen.user))
    return {
      user = facts.server.user(args.user),
      file = file and fs.lookup(file, { follow = true, detail = "content" }),
    }
  end,
  owns = function(args, seen)
    return seen.file and keys.resources(args.declared.keys, seen.file)
  end,
  plan = function() end,
}

return operation {
  summary = "Keep a local user present, with its groups, home, password and keys, or absent.",
  details = "What is not given is left as it is. A new user without `group` gets a group of its own name, "
    .. "which goes with it unless others use it; its files stay. With a new `uid` or `group`, "
    .. "the user's crontab and its files in its home follow; others do where an operation names their owner. "
    .. "A new user whose home belongs to an id that nobody has gets that id's files in it. "
    .. 'A new user without `password` gets "*", so that only keys let it in. '
    .. "After a change of groups, the next command runs in a new login.",
  example = [[server.user { user = "app", shell = "/bin/sh", comment = "Runs the app" }]],
  subject = "user",
  args = {
    user = { "string", required = true, doc = "The user's name." },
    present = { "boolean", default = true, doc = "false removes the user." },
    home = { "string", doc = "The home folder. Changing it moves no files, unless `move_home` is set." },
    move_home = { "boolean", default = false, doc = "Move the old home to a new `home`, where nothing may be yet." },
    skeleton = { "path", doc = "The folder that fills a new home, in place of `/etc/skel`." },
    shell = { "string", doc = "The login shell." },
    group = { "string|integer", doc = "The primary group, by name or id." },
    own_group = {
      "string",
      default = "always",
      choices = { "always", "useradd" },
      doc = 'With "useradd", a new user without `group` gets one of its own only if the name is free and '
        .. "`USERGROUPS_ENAB` is on, and else the host's default group. A `group` of its name must exist.",
    },
    groups = { "list", doc = "The names of the further groups. The user leaves all others, unless `append` is set." },
    append = {
      "boolean",
      doc = "true stays in groups that `groups` does not name. "
        .. "`groups = {}` takes a user out of a group only if this is false.",
    },
    public_keys = { "list", doc = "As for `server.user_authorized_keys`." },
    delete_keys = { "boolean", default = false, doc = "Remove every key that `public_keys` does not name." },
    ensure_home = {
      "boolean|string",
      doc = "Unless false, keep the home present and the user's. "
        .. "Without `home`, only `/home/USER`; never a folder such as `/bin`. "
        .. "A new one gets the host's `HOME_MODE`. One that root has for sshd's `ChrootDirectory` stays root's, "
        .. "and one that is its owner's home too stays that user's. "
        .. '"missing" only makes one that is not there, wherever that is, and fills it from the skeleton.',
    },
    create_home = {
      "boolean",
      doc = "true fills a new user's home from `/etc/skel`. With false, `ensure_home` must say whether to make one.",
    },
    system = { "boolean", default = false, doc = "Give a new user an id from the system range." },
    uid = { "integer", doc = "Its id. Without one, the host picks it for a new user." },
    unique = { "boolean", default = true, doc = "false lets `uid` be another user's too." },
    comment = { "string", doc = "The full name, or GECOS field." },
    password = { "secret", doc = 'The password\'s hash, as `hash.crypt` gives it. With "*", only keys let it in.' },
    first_password = { "secret", doc = 'The hash that only a new user gets, without `password`, in place of "*".' },
    password_locked = {
      "boolean|string",
      doc = 'Whether the password alone is locked, which does not stop keys. "any" leaves the lock on the right hash.',
    },
    password_days = {
      "table",
      doc = "The password's ageing, as chage has it: `min`, `max`, `warn` and `inactive`. false is no limit.",
    },
    expires = {
      "string|boolean",
      doc = 'The day, such as "2030-12-31", from which neither its password nor its keys let it in; false for never. '
        .. "An sshd without PAM still lets it in on that day.",
    },
    locked = {
      "boolean",
      doc = "true locks the password and has the account expire, since a locked password alone does not stop keys. "
        .. "Where cron asks PAM, its jobs stop too; what is running goes on. "
        .. "false takes both back, and the account expires when it did before.",
    },
    force = { "boolean", default = false, doc = "With `present = false`, remove it even if it has processes." },
    remove_home = {
      "boolean|string",
      default = false,
      doc = "With `present = false`, remove its home too, which must be a folder of this user alone. "
        .. "Once the user is gone, that is `home` or `/home/USER`, if it belongs to an id that nobody has. "
        .. "Its mail and crontab stay, and the state folder keeps the files for `deploy undo`. "
        .. '"with_user" removes the home and the mail only together with the user, '
        .. "and leaves a home that is not its alone.",
    },
  },
  prepare = function(args)
    accounts.check_name("user", args.user)
    accounts.check_id("uid", args.uid)
    args.group = math.tointeger(tonumber(tostring(args.group):match("^%d+$") or "")) or args.group
    for _, name in ipairs(args.groups or {}) do
      accounts.check_name("groups", name)
    end
    check_fields(args)
    shadow.prepare(args)
    for name, word in pairs { ensure_home = "missing", remove_home = "with_user" } do
      if type(args[name]) == "string" and args[name] ~= word then
        refuse(("`%s` must be true, false or %q, not %q"):format(name, word, args[name]))
      end
    end
    if args.remove_home and args.present then
      refuse("`remove_home` goes with `present = false`")
    end
    args.declared = { groups = args.groups, keys = args.public_keys and keys.read(args) }
    if args.delete_keys and args.present and not args.public_keys then
      refuse("`delete_keys` does nothing without `public_keys`; to remove every key, write `public_keys = {}`")
    end
  end,
  observe = user.first_facts,
  read_ahead = function(args)
    ---@type table
    local likely = args.present and args.public_keys and keys.likely_facts(args) or {}
    likely.home = fs.lookup(args.home or ("/home/" .. args.user), { follow = true })
    likely.files = accounts.files()
    return likely
  end,
  exists = function(_, seen)
    return seen.user
  end,
  owns = "steps",
  steps = function(args)
    local own_keys = { user = args.user, public_keys = args.public_keys, delete_keys = args.delete_keys }
    local steps = { step(user.operation, args) }
    if args.present and args.public_keys then
      own_keys.allow_locked = args.password ~= nil or args.locked
      steps[2] = step("server.user_authorized_keys", own_keys)
    elseif args.present and args.declared.keys then
      steps[2] = step(keys_left_alone, args)
    end
    return steps
  end,
}
