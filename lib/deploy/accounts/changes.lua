-- What the account operations share: checking names, and telling later operations what a change leaves.
local accounts = {}

local LARGEST_ID = 4294967294

--- With PAM, sshd takes keys whatever the password is, so a lock also has the account expire. Day 0 can mean never.
accounts.LOCK_DAY = 1

--- The advice where a later call takes a user out of a group that an earlier one put it in.
accounts.KEEP_MEMBERSHIP = "name all of a user's `groups` in one call, or set `append = true`"

--- Refuses what would break a line of the account files, or be taken for an id or an option.
---@param argument string
---@param name any
function accounts.check_name(argument, name)
  if type(name) ~= "string" or name:find("^%d*$") or name:find("^[-+~#]") or name:find("^%.%.?$") then
    refuse(("`%s`: %q is not a name; it cannot be empty, a number, or start with one of -+~#"):format(argument, name))
  elseif name:find("[%s%c:,/]") then
    refuse(("`%s`: %q is not a name; it cannot hold a space, a colon, a comma or a slash"):format(argument, name))
  end
end

---@param argument string
---@param id integer?
function accounts.check_id(argument, id)
  if id and (id < 0 or id > LARGEST_ID) then
    refuse(("`%s` must be from 0 to %d"):format(argument, LARGEST_ID))
  end
end

local find = lists.finder()

---@param list string[]
---@param wanted string
---@return boolean
function accounts.holds(list, wanted)
  return #find(list, wanted) > 0
end

--- The list with `item` at its end if `present` and it is not there yet, or else without it.
---@param list string[]
---@param item string
---@param present boolean
---@return string[]
function accounts.toggle(list, item, present)
  if not present then
    return lists.without(list, { item })
  end
  return lists.with(list, { not accounts.holds(list, item) and item or nil })
end

---@class AccountEffects
---@field user { name: string, becomes: table|false }? A user's new record; false removes it and its memberships.
---@field group { name: string, becomes: table|false }?
---@field member { name: string, of: table<string, boolean> }? The groups that a user joins and leaves.
---@field moved_gid { from: any, to: any }? A primary group's new id.
---@field shadow table? The user's new value of `facts.server.shadow`.

--- What a lookup by name or id gives once `changed` has its new record.
---@param old table|false
---@param key string|integer
---@param changed table?
---@param id "uid"|"gid"
---@return table|false
local function looked_up(old, key, changed, id)
  if changed and (not old or old.name == changed.name) then
    local new = changed.becomes
    return new and (key == new.name or key == new[id]) and new
  end
  return old
end

---@param effects AccountEffects
---@return fun(old: table|false, key: string|integer): table|false
local function user_after(effects)
  return function(old, key)
    local user, moved = looked_up(old, key, effects.user, "uid"), effects.moved_gid
    return user and moved and user.gid == moved.from and merge(user, { gid = moved.to }) or user
  end
end

---@param effects AccountEffects
---@return fun(old: table|false, key: string|integer): table|false
local function group_after(effects)
  return function(old, key)
    local group = looked_up(old, key, effects.group, "gid")
    if group and effects.user and not effects.user.becomes then
      group = merge(group)
      group.members = accounts.toggle(group.members, effects.user.name, false)
    elseif group and effects.member and effects.member.of[group.name] ~= nil then
      group = merge(group)
      group.members = accounts.toggle(group.members, effects.member.name, effects.member.of[group.name])
    end
    return group
  end
end

---@param after fun(old: table|false, key: string): table|false
---@param changed table?
---@return fun(old: table): table
local function all_after(after, changed)
  return function(old)
    local new = {}
    for name, record in pairs(old) do
      new[name] = after(record, name) or nil
    end
    if changed then
      new[changed.name] = after(old[changed.name] or false, changed.name) or nil
    end
    return new
  end
end

---@param effects AccountEffects
---@return fun(old: string[], user: string): string[]
local function memberships_after(effects)
  return function(names, user)
    if effects.user and effects.user.name == user and not effects.user.becomes then
      return json.list {}
    elseif effects.group and not effects.group.becomes then
      names = accounts.toggle(names, effects.group.name, false)
    end
    for group, present in pairs(effects.member and effects.member.name == user and effects.member.of or {}) do
      names = accounts.toggle(names, group, present)
    end
    table.sort(names)
    return names
  end
end

---@param effects AccountEffects
---@return fun(old: table|false, group: string): table|false
local function primary_members_after(effects)
  return function(old, name)
    local group, user = effects.group, effects.user
    if group and group.name == name then
      old = group.becomes and { gid = group.becomes.gid, users = old and old.users or json.list {} }
    end
    if old and user then
      old.users = accounts.toggle(old.users, user.name, user.becomes and user.becomes.gid == old.gid)
    end
    return old
  end
end

--- An `expect` that alters only the facts with one of these names and ids, any of which may be absent.
---@param update function
---@param ... any
---@return { update: function, about: any[] }
local function about(update, ...)
  local words = {}
  for index = 1, select("#", ...) do
    words[#words + 1] = select(index, ...) or nil
  end
  return { update = update, about = words }
end

--- The files that a change of an account writes.
---@return Fact[]
function accounts.files()
  return { fs.lookup "/etc/passwd", fs.lookup "/etc/group", fs.lookup "/etc/shadow", fs.lookup "/etc/gshadow" }
end

--- Gives a change its `expect` for every fact about accounts, and adds their files to its `stale`.
---@param fields Change
---@param effects AccountEffects
---@return Change
function accounts.foreseen(fields, effects)
  local user, group = user_after(effects), group_after(effects)
  local name, new = (effects.user or {}).name, (effects.user or {}).becomes or {}
  local group_name, new_group = (effects.group or {}).name, (effects.group or {}).becomes or {}
  local gone, member = effects.user and not effects.user.becomes and name, effects.member or { of = {} }
  fields.expect = fields.expect or {}
  fields.expect[facts.server.user] = about(user, name, new.uid, (effects.moved_gid or {}).from)
  fields.expect[facts.server.users] = all_after(user, effects.user)
  fields.expect[facts.server.group] = about(group, group_name, new_group.gid, gone)
  for joined_or_left in pairs(member.of) do
    table.insert(fields.expect[facts.server.group].about, joined_or_left)
  end
  fields.expect[facts.server.groups] = all_after(group, effects.group)
  fields.expect[facts.server.user_groups] = about(memberships_after(effects), name, member.name, group_name)
  fields.expect[facts.server.primary_members] = about(primary_members_after(effects), name, new.gid, group_name)
  fields.expect[facts.server.shadow] = about(function(old, other)
    if other == name then
      return effects.user.becomes and (effects.shadow or old)
    end
    return old
  end, name)
  fields.expect[facts.server.keys_barred] = about(function(old, other)
    local has_password = effects.shadow and effects.shadow.bare_digest ~= fs.content("").sha256
    return old and not (other == name and (has_password or not effects.user.becomes))
  end, name)
  fields.stale = fields.stale or {}
  for _, file in ipairs(accounts.files()) do
    table.insert(fields.stale, file)
  end
  return fields
end

return accounts
