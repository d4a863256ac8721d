-- The account itself, with its groups, password and home: all of `server.user` but the keys.
local accounts = require "deploy.accounts.changes"
local conditions = require "deploy.accounts.conditions"
local cron = require "deploy.tools.crontab"
local home = require "deploy.accounts.home"
local home_removal = require "operations.server._home_removal"
local login = require "deploy.accounts.login"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local resources = require "deploy.accounts.resources"
local shadow = require "operations.server._shadow"
local tools = require "deploy.accounts.tools"

local ADMINISTRATORS = login.ADMINISTRATORS

---@param list table[]
---@param more table[]
local function append(list, more)
  table.move(more, 1, #more, #list + 1, list)
end

--- The facts that depend on the arguments alone.
---@param args table
---@return table
local function first_facts(args)
  local observed = { user = facts.server.user(args.user), tools = facts.server.account_tools() }
  observed.namesake = facts.server.group(args.user)
  if not args.present then
    observed.sharing = facts.server.primary_members(args.user)
    return observed
  end
  observed.primary = args.group and facts.server.group(args.group)
  observed.uid_holder = args.uid and facts.server.user(args.uid)
  observed.gid_holder = args.uid and facts.server.group(args.uid)
  observed.shadow, observed.expiry = shadow.observe(args), shadow.memo(args)
  observed.memberships, observed.groups = args.groups and facts.server.user_groups(args.user), {}
  for _, name in ipairs(args.groups or {}) do
    observed.groups[name] = facts.server.group(name)
  end
  return observed
end

--- The user's primary group, if one of the groups that were read has its id.
---@param seen table
---@return table?
local function known_primary(seen)
  for _, key in ipairs { "primary", "namesake", "present_primary" } do
    if seen[key] and seen[key].gid == seen.user.gid then
      return seen[key]
    end
  end
end

---@param args table
---@param seen table
---@return table
local function observe(args, seen)
  if not seen.tools then
    return first_facts(args)
  elseif not args.present then
    return args.remove_home and home_removal.observe(args, seen) or {}
  end
  local user, observed = seen.user, {}
  local path = home.path(args, user, seen.tools)
  for _, name in ipairs(not args.append and seen.memberships or {}) do
    observed.login = observed.login or ADMINISTRATORS[name] and not seen.groups[name] and facts.server.login_user()
  end
  if user and args.shell and args.shell ~= user.shell then
    observed.login, observed.shell = facts.server.login_user(), fs.lookup(args.shell, { follow = true })
  end
  observed.home = path and fs.lookup(path, { follow = true })
  observed.present_primary = user and not (known_primary(seen) or is_unknown(user.gid)) and facts.server.group(user.gid)
  if path and (args.create_home and not user or args.ensure_home == "missing" and seen.home and not seen.home.type) then
    local skeleton = args.skeleton or seen.tools.skeleton
    observed.skeleton = fs.lookup(skeleton, { follow = true, tree = true, detail = "content" })
  end
  observed.default_group = not user and args.own_group == "useradd" and facts.server.group(seen.tools.group)
  if user and args.move_home and args.home and args.home ~= user.home then
    observed.move = { from = fs.lookup(user.home), to = fs.lookup(args.home) }
  end
  local is_own = user and seen.home and seen.home.type and (seen.home.uid == user.uid or seen.home.uid == args.uid)
  local gid = is_own and not args.group and seen.home.gid
  local key = gid and gid ~= user.gid and (is_unknown(gid) and seen.home.group or not is_unknown(gid) and gid)
  observed.home_group = key and facts.server.group(key)
  if user and (args.uid and args.uid ~= user.uid or seen.primary and seen.primary.gid ~= user.gid) then
    observed.tree = home.tree(args.home or user.home)
  end
  if not user and seen.home and seen.home.type and not (is_unknown(seen.home.uid) or is_unknown(seen.home.gid)) then
    observed.home_user, observed.home_group = facts.server.user(seen.home.uid), facts.server.group(seen.home.gid)
    observed.tree = path and home.is_orphaned(seen) and home.tree(path) or nil
  end
  observed.claims = home.observe_claims(seen.home, user and user.uid)
  local new = { user = user or { uid = args.uid or unknown() }, group = seen.primary or user or seen.namesake }
  new.group = new.group or { gid = unknown() }
  observed.holders = owner.observe_holders(new, seen.home)
  return observed
end

--- The groups that the user must join (true) and leave (false), and the sorted list that gives.
---@param args table
---@param seen table
---@param primary string? Never left, since BusyBox lists users in their primary group.
---@return table<string, boolean>
---@return string[]
local function membership_changes(args, seen, primary)
  local changes, names = {}, seen.memberships or {}
  for _, name in ipairs(args.groups and not args.append and seen.memberships or {}) do
    if name ~= primary and not seen.groups[name] then
      -- pyinfra ignores an empty list, and Ansible takes it at its word.
      if not args.groups[1] and args.append == nil then
        local advice = "add `append = false` if that is meant, or `append = true` to keep its groups"
        refuse(("`groups` is empty, so %s would leave the group %s; %s"):format(args.user, name, advice))
      elseif ADMINISTRATORS[name] and seen.login == args.user and args.user ~= "root" then
        local advice = "name it in `groups` or set `append = true`; `server.group_member` removes it on purpose"
        refuse(("this run logs in as %s, who would leave the group %s; %s"):format(args.user, name, advice))
      end
      changes[name], names = false, accounts.toggle(names, name, false)
    end
  end
  for _, name in ipairs(args.groups or {}) do
    if not seen.groups[name] and name ~= primary then
      missing(("the group %s does not exist"):format(name))
    elseif not (seen.groups[name] and accounts.holds(seen.groups[name].members, args.user)) then
      changes[name], names = true, accounts.toggle(names, name, true)
    end
  end
  table.sort(names)
  return changes, names
end

--- Adds the memberships, the password, the lock and the expiry to a change of the account.
---@param fields table
---@param effects AccountEffects
---@param args table
---@param seen table
---@param primary string?
local function add_access(fields, effects, args, seen, primary)
  local changes, names = membership_changes(args, seen, primary)
  for _, present in ipairs { true, false } do
    for _, name in ipairs(present and names or seen.memberships or {}) do
      if changes[name] == present then
        append(fields.run, tools(seen.tools).set_member(name, args.user, present))
        fields.if_undone = fields.if_undone or present and seen.user and accounts.KEEP_MEMBERSHIP or nil
        fields.before.groups, fields.after.groups = seen.memberships, names
      end
    end
  end
  effects.member = { name = args.user, of = changes }
  shadow.add(fields, effects, args, seen)
end

---@param args table
---@param seen table
local function check_uid(args, seen)
  if args.uid and seen.uid_holder and args.unique ~= false then
    refuse(("uid %d belongs to %s; set `unique = false` to share it"):format(args.uid, seen.uid_holder.name))
  end
end

--- With `create_home = false` Ansible leaves the home alone, and pyinfra keeps an empty one. Keys need a home.
---@param args table
---@param homing Change?
---@return Change?
local function checked_homing(args, homing)
  if homing and not homing.maybe and args.create_home == false and args.ensure_home == nil and not args.public_keys then
    local advice = "add `ensure_home = false` to leave it alone, or `ensure_home = true` to go ahead"
    refuse(("`create_home = false` would still give %s the home %s; %s"):format(args.user, homing.target, advice))
  end
  return homing
end

--- A new user's primary group, and whether it comes with the user.
---@param args table
---@param seen table
---@return table
---@return boolean
local function first_group(args, seen)
  local is_left = args.own_group == "useradd" and seen.tools.kind == "shadow"
  if args.group and (args.group ~= args.user or args.own_group == "useradd") then
    return seen.primary or missing(("the group %s does not exist"):format(args.group)), false
  elseif is_left and (seen.namesake or not seen.tools.removes_own_group) then
    return seen.default_group or missing(("the default group %s does not exist"):format(seen.tools.group)), false
  end
  local gid = not (seen.gid_holder or is_left) and args.uid or unknown()
  return seen.namesake or { name = args.user, gid = gid, members = json.list {} }, not seen.namesake
end

---@param args table
---@param seen table
---@return Change[]
local function create(args, seen)
  check_uid(args, seen)
  local group, is_own = first_group(args, seen)
  local user = { name = args.user, uid = args.uid or unknown(), gid = group.gid, comment = args.comment or "" }
  user.home, user.shell = args.home or seen.tools.home_base .. "/" .. args.user, args.shell or seen.tools.shell
  local path = home.path(args, false, seen.tools)
  local copies = path and (args.create_home or args.ensure_home == "missing") and not seen.home.type
  local commands = tools(seen.tools)
  -- useradd would not give a system user's group the user's id.
  local run = is_own and args.uid == group.gid and commands.add_group(group.name, group.gid, args.system) or {}
  append(
    run,
    commands.add_user(user, {
      group = (not is_own or #run > 0) and group.name or nil,
      is_member = accounts.holds(group.members, args.user),
      system = args.system,
      shares_uid = seen.uid_holder and true,
      skeleton = copies and (args.skeleton or seen.tools.skeleton),
      home_mode = seen.tools.home_mode,
    })
  )
  local after = { uid = user.uid, group = group.name, home = user.home, shell = user.shell, comment = args.comment }
  local fields = { target = "user " .. args.user, before = {}, after = after, run = run, expect = { user = user } }
  local effects = { user = { name = args.user, becomes = user } }
  effects.group = is_own and { name = group.name, becomes = group } or nil
  add_access(fields, effects, args, seen, group.name)
  fields.before, fields.reason = nil, fields.target .. " does not exist"
  local ids = { uid = user.uid, gid = user.gid, user = args.user, group = group.name }
  fields.leaves = copies and home.from_skeleton(user.home, ids, seen) or nil
  local homing = path
    and not copies
    and args.ensure_home ~= false
    and args.ensure_home ~= "missing"
    and not home.is_claimed(user, seen)
    and checked_homing(args, home.ensure(path, ids, seen))
  if homing and seen.tree then
    home.take_over(homing, ids, seen)
  end
  local changes = { change.create(accounts.foreseen(fields, effects)), homing or nil }
  -- The host cannot check a password, nor what becomes of a folder that is there already.
  if not (seen.shadow or seen.home and seen.home.type) then
    fields.precondition =
      conditions.free_ids(not seen.uid_holder and args.uid or nil, not seen.gid_holder and args.uid or nil)
    changes[#changes].postcondition = conditions.user(user, group.name, args.groups, (homing or copies) and path or nil)
  end
  return changes
end

--- The fields of the record that must change, and the primary group afterwards, if it has a name.
---@param args table
---@param seen table
---@return table
---@return string?
local function differences(args, seen)
  local group = args.group and (seen.primary or missing(("the group %s does not exist"):format(args.group)))
  local wanted =
    { uid = args.uid, gid = group and group.gid, home = args.home, shell = args.shell, comment = args.comment }
  for field, value in pairs(wanted) do
    wanted[field] = value ~= seen.user[field] and value or nil
  end
  -- usermod drops a last slash, and useradd keeps it.
  wanted.home = wanted.home and paths.join(wanted.home, "") ~= paths.join(seen.user.home, "") and wanted.home or nil
  group = group or known_primary(seen)
  return wanted, group and group.name or nil
end

-- cron ignores a crontab that belongs to another id, and its user can no longer read it. cron watches the folder.
local FOLLOW_CRONTAB = [[user=$1
for file in ]] .. cron.SPOOL_FILES .. [[; do
  [ -f "$file" ] && [ "$(stat -c %u "$file")" = "$2" ] || continue
  chown -h "$3" "$file" && touch "${file%/*}" || exit
done]]

--- Adds to a change of the user's id that its crontab follows.
---@param fields table
---@param old table The user's record.
---@param uid integer
local function add_crontab(fields, old, uid)
  fields.run[#fields.run + 1] = not is_unknown(old.uid) and sh(FOLLOW_CRONTAB, old.name, old.uid, uid) or nil
  fields.expect = {
    [facts.crontab.crontab] = function(crontab)
      local follows = crontab and crontab.user == old.name and crontab.owner == old.uid
      return follows and merge(crontab, { owner = uid }) or crontab
    end,
  }
end

--- Whether the home moves with the change of the account. If so, that leaves both places in doubt.
---@param fields table
---@param seen table
---@return boolean?
local function add_move(fields, seen)
  local from, to = seen.move.from, seen.move.to
  if not from.type or from.path == to.path then
    return nil
  elseif to.type then
    refuse(("the home %s cannot move to %s, which exists"):format(from.path, to.path))
  elseif not home.is_folder(from.path) then
    refuse(("%s is not the user's own folder, so it is not moved; leave `move_home` out"):format(from.path))
  end
  append(fields.stale, { fs.lookup(from.path), fs.lookup(to.path) })
  return true
end

--- The change that gives a user that exists the home that it lacks.
---@param args table
---@param seen table
---@param ids table
---@param user table
---@return Change
local function make_home(args, seen, ids, user)
  return change.create {
    target = user.home,
    run = tools(seen.tools).make_home(user, args.skeleton or seen.tools.skeleton, seen.tools.home_mode),
    leaves = home.from_skeleton(user.home, ids, seen),
    stale = {},
  }
end

---@param args table
---@param seen table
---@return Change[]
local function update(args, seen)
  local old, changed, primary = seen.user, differences(args, seen)
  local user = merge(old, changed)
  local fields = { target = "user " .. args.user, before = {}, after = merge(changed), run = {}, stale = {} }
  for field in pairs(changed) do
    fields.before[field] = old[field]
  end
  if changed.uid then
    check_uid(args, seen)
  end
  if changed.shell and seen.login == args.user and not seen.shell.type then
    missing(("the shell %s does not exist, and this run logs in as %s; install it first"):format(args.shell, args.user))
  end
  if changed.gid then
    fields.before.group, fields.after.group = (known_primary(seen) or {}).name or old.gid, primary
    fields.before.gid, fields.after.gid = nil, nil
  end
  changed.move_home = changed.home and seen.move and add_move(fields, seen)
  append(fields.run, next(changed) and tools(seen.tools).change_user(args.user, changed, old) or {})
  if changed.uid then
    add_crontab(fields, old, changed.uid)
  end
  local effects = { user = { name = args.user, becomes = user } }
  add_access(fields, effects, args, seen, primary)
  fields.login = changed.uid or changed.gid or changed.home or changed.shell or fields.after.groups
  if seen.tree and not changed.move_home then
    fields.leaves = home.handed_over(old, user, seen.tree)
    fields.stale[#fields.stale + 1] = not fields.leaves and fs.lookup(seen.tree.path) or nil
  end
  if is_unknown(old.uid) and changed.uid and next(fields.after, next(fields.after)) == nil then
    fields.maybe = "the new user may get that id anyway"
  end
  local changes = { #fields.run > 0 and change.update(accounts.foreseen(fields, effects)) or nil }
  local path = home.path(args, old, seen.tools)
  local ids = { uid = user.uid, gid = user.gid, user = args.user, group = primary }
  if changed.move_home then
    return changes
  elseif path and args.ensure_home == "missing" then
    changes[#changes + 1] = not seen.home.type and make_home(args, seen, ids, user) or nil
  elseif path and not home.is_claimed(user, seen) then
    -- The home may have been given to another group on purpose, such as a web server's.
    if seen.home_group and seen.home_group.gid == seen.home.gid then
      ids.gid, ids.group = nil, nil
    end
    local handed = fields.leaves and fields.leaves[1] and fields.leaves[1].path == seen.home.path and fields.leaves[1]
    local node = handed and merge(seen.home, { uid = handed.uid, gid = handed.gid }) or seen.home
    local homing = home.ensure(path, ids, { home = node, holders = seen.holders, tools = seen.tools })
    changes[#changes + 1] = checked_homing(args, homing)
  end
  return changes
end

---@param args table
---@param seen table
---@return Change
local function remove(args, seen)
  local user, group = seen.user, seen.namesake
  if args.user == "root" then
    refuse("root cannot be removed")
  end
  local with_group = group
    and seen.tools.removes_own_group
    and group.gid == user.gid
    and #accounts.toggle(group.members, args.user, false) == 0
    and seen.sharing
    and #seen.sharing.users == 1
  return change.delete(accounts.foreseen({
    target = "user " .. args.user,
    before = { uid = user.uid, group = with_group and group.name or nil },
    run = tools(seen.tools).remove_user(args.user, with_group, args.force),
    login = true,
  }, {
    user = { name = args.user, becomes = false },
    group = with_group and { name = args.user, becomes = false } or nil,
  }))
end

--- Its groups come from `args.declared`, since they are still the block's once `_create_only` has left them out.
---@param args table
---@param seen table
---@return Resource[]?
local function owns(args, seen)
  if not args.present then
    return nil
  end
  local user, namesake, primary, list = seen.user, seen.namesake, seen.primary, {}
  local is_namesake_wanted = not args.group or args.group == args.user or primary and primary.name == args.user
  if is_namesake_wanted and (not user or args.group or namesake and namesake.gid == user.gid) then
    list[1] = resources.account("group", args.user, namesake)
  elseif primary then
    list[1] = resources.needed_group(primary.name)
  end
  local path = seen.home and seen.home.path or user and user.home
  if path and home.is_folder(path) then
    local label, exists = ("%s, the home of %s"):format(path, args.user), user and (not seen.home or seen.home.type)
    list[#list + 1] = { kind = "data", id = "home " .. args.user, label = label, exists = exists }
  end
  list[#list + 1] = resources.account("user", args.user, user, args.uid)
  for _, name in ipairs(args.declared.groups or {}) do
    resources.add_member(list, args.user, name, seen.groups[name] or not args.groups and { members = { args.user } })
  end
  return list
end

return {
  first_facts = first_facts,
  operation = operation {
    observe = observe,
    owns = owns,
    plan = function(args, seen)
      if not args.present then
        local changes, why_not = { seen.user and remove(args, seen) or nil }, nil
        if args.remove_home then
          changes[#changes + 1], why_not = home_removal.plan(args, seen)
        end
        return changes[1] and changes or nil, why_not or "it does not exist"
      end
      return (seen.user and update or create)(args, seen)
    end,
    remember = shadow.remember,
  },
}
