-- A user's entry in /etc/shadow: the password, the lock and the day of expiry.
local accounts = require "deploy.accounts.changes"
local tools = require "deploy.accounts.tools"

local shadow = {}

-- No password matches it. The tools' own "!" would make an sshd without PAM refuse the user's keys too.
local KEYS_ONLY = "*"
local LOCK_DAY = accounts.LOCK_DAY
local SECONDS_A_DAY = 86400
local KINDS_OF_DAYS = { "min", "max", "warn", "inactive" }

---@param day integer|false
---@return string
local function date_of(day)
  return day and os.date("!%Y-%m-%d", day * SECONDS_A_DAY) --[[@as string]] or "never"
end

--- Days since 1970, whatever the controller's and the host's time zones are.
---@param date any
---@return integer
local function day_of(date)
  local year, month, day = tostring(date):match("^(%d%d%d%d)%-(%d%d)%-(%d%d)$")
  local count = 0
  if year then
    -- A year that starts in March has its leap day last.
    local years, months = tonumber(year) - (tonumber(month) < 3 and 1 or 0), (tonumber(month) + 9) % 12
    count = years * 365 + years // 4 - years // 100 + years // 400 + (153 * months + 2) // 5 + tonumber(day) - 719469
  end
  if count < 365 or date_of(count) ~= date then
    refuse(('`expires` is a date after 1970, such as "2030-12-31", or false for never; not %q'):format(date))
  end
  return count
end

--- Checks the arguments, and sets `args.expiry_day`.
---@param args table
function shadow.prepare(args)
  args.expiry_day = args.expires and day_of(args.expires)
  for kind, days in pairs(args.password_days or {}) do
    if not accounts.holds(KINDS_OF_DAYS, kind) or days and not (math.type(days) == "integer" and days >= 0) then
      refuse("`password_days` has `min`, `max`, `warn` and `inactive`, each a number of days or false")
    end
  end
  if type(args.password_locked) == "string" and args.password_locked ~= "any" then
    refuse(('`password_locked` must be true, false or "any", not %q'):format(args.password_locked))
  elseif args.password_locked ~= nil and args.locked ~= nil then
    refuse("`locked` includes the password; leave `password_locked` out")
  elseif args.locked == false and args.password and secret.reveal(args.password, KEYS_ONLY):find("^!") then
    refuse("`password` starts with !, which locks it, and `locked` is false; leave one out")
  elseif args.user == "root" and (args.locked or args.expires) then
    refuse('root cannot be locked or expire, which would stop its cron jobs; `password = "*"` ends its password')
  end
end

--- The facts for `shadow.add`. Keep them under `seen.shadow`.
---@param args table
---@return table<string, Fact>?
function shadow.observe(args)
  local has_lock = args.locked ~= nil or type(args.password_locked) == "boolean"
  if args.password or has_lock or args.expires ~= nil or args.password_days then
    return {
      entry = facts.server.shadow(args.user),
      login = (args.locked or args.expires) and facts.server.login_user() or nil,
    }
  end
end

--- What the account's day of expiry was before it was locked.
---@param args table
---@return Fact?
function shadow.memo(args)
  return args.locked ~= nil and fs.memo("expiry of " .. args.user) or nil
end

--- For the operation's `remember`.
---@param args table
---@param _ table
---@param before table?
---@return table|false|nil
function shadow.remember(args, _, before)
  local old = before and before.shadow and before.shadow.entry
  if args.locked and args.expires ~= nil then
    return { day = args.expiry_day }
  elseif args.locked and before and not (old and old.expires == LOCK_DAY) then
    return { day = old and old.expires }
  end
  return args.locked == false and before and before.expiry and { day = false } or nil
end

---@param entry table
---@return boolean
local function is_locked(entry)
  return entry.locks > 0 and entry.expires == LOCK_DAY
end

---@param args table
---@param seen table
---@param old table
---@return integer|false
local function wanted_expiry(args, seen, old)
  local day = old.expires
  if args.locked then
    day = LOCK_DAY
  elseif args.expires ~= nil and args.locked == nil and is_locked(old) then
    refuse(("%s is locked, and `expires` would let its keys in again; set `locked` to true or false"):format(args.user))
  elseif args.expires ~= nil then
    day = args.expiry_day
  elseif args.locked == false and old.expires == LOCK_DAY then
    day = seen.expiry and seen.expiry.day or false
  end
  if day and day ~= old.expires and day * SECONDS_A_DAY <= os.time() and seen.shadow.login == args.user then
    refuse(("this run logs in as %s, who could not log in again; log in as another user"):format(args.user))
  end
  return day
end

--- The password field to write, if the host's cannot stay or merely gain or lose its lock.
---@param args table
---@param seen table
---@param old table
---@return string?
local function new_password(args, seen, old)
  local is_bare = old.bare_digest == fs.content("").sha256
  -- Without its "!", an empty hash would let anybody in.
  local password = args.password
    or not seen.user and args.first_password
    or (not seen.user or args.locked == false and old.locks > 0 and is_bare) and KEYS_ONLY
  if not password then
    return nil
  end
  local locks, bare = secret.reveal(password):match("^(!*)(.*)$")
  local keeps_lock = args.locked or args.password_locked == true or args.locked == nil and is_locked(old)
  local is_right = fs.content(bare).sha256 == old.bare_digest
    and (keeps_lock or args.locked == false or args.password_locked ~= nil and bare ~= "" or #locks == old.locks)
  return not is_right and (keeps_lock and locks == "" and "!" or locks) .. bare or nil
end

--- Whether the password that stays must gain (true) or lose (false) its lock.
---@param args table
---@param old table
---@return boolean?
local function new_lock(args, old)
  local wanted = args.locked
  if args.password_locked == true then
    wanted = true
  elseif args.password_locked == false and old.bare_digest ~= fs.content("").sha256 then
    wanted = args.password ~= nil and secret.reveal(args.password):find("^!") ~= nil
  end
  if wanted ~= (old.locks > 0) then
    return wanted
  end
end

--- Adds the password, the lock and the expiry to a change of the account.
---@param fields table
---@param effects AccountEffects
---@param args table
---@param seen table
function shadow.add(fields, effects, args, seen)
  local old = seen.user and seen.shadow and seen.shadow.entry
  if seen.user and not seen.shadow then
    return
  elseif
    seen.user
    and not old
    and (args.locked ~= nil or args.expires ~= nil or args.password_days or args.password_locked == true)
  then
    refuse(("%s is not in /etc/shadow, so it cannot be locked or expire here; use its directory"):format(args.user))
  end
  old = old
    or {
      locks = 0,
      expires = false,
      days = { min = unknown(), max = unknown(), warn = unknown(), inactive = unknown() },
    }
  local new, password, lock = merge(old), new_password(args, seen, old), new_lock(args, old)
  ---@param name string
  ---@param ... any
  local function run(name, ...)
    local commands = tools(seen.tools)[name](args.user, ...)
    table.move(commands, 1, #commands, #fields.run + 1, fields.run)
    effects.shadow = new
  end
  new.expires = wanted_expiry(args, seen, old)
  -- useradd may give a new user a day of its own.
  if new.expires ~= old.expires or not seen.user and args.expires == false then
    run("set_expiry", new.expires)
    if not args.locked then
      fields.before.expires, fields.after.expires = date_of(old.expires), date_of(new.expires)
    end
  end
  if password then
    local locks, bare = password:match("^(!*)(.*)$")
    new.locks, new.digest, new.bare_digest = #locks, fs.content(password).sha256, fs.content(bare).sha256
    if seen.user or password ~= tools(seen.tools).FIRST_PASSWORD then
      run("set_password", secret.wrap(password))
    end
    effects.shadow = new
    fields.before.password, fields.after.password = args.password and "(old)", args.password and "(new)"
  elseif lock ~= nil then
    new.locks, new.digest = lock and 1 or 0, lock and unknown() or old.bare_digest
    run(lock and "lock" or "unlock", old.locks)
    if args.locked == nil then
      fields.before.password_locked, fields.after.password_locked = not lock, lock
    end
  end
  for _, kind in ipairs(args.password_days and KINDS_OF_DAYS or {}) do
    local days, shown = args.password_days[kind], ("password_%s_days"):format(kind)
    if days ~= nil and days ~= old.days[kind] then
      fields.before[shown], fields.after[shown], new.days[kind] = old.days[kind], days, days
      run("set_days", kind, days)
    end
  end
  if args.locked and not is_locked(old) or args.locked == false and (old.locks > 0 or old.expires == LOCK_DAY) then
    fields.before.locked, fields.after.locked = not args.locked, args.locked
  end
end

return shadow
