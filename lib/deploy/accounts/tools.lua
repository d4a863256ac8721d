-- The commands that change accounts, with the shadow tools or with BusyBox. Both leave the same result.
local disk = require "deploy.files.disk"
local homes = require "deploy.accounts.home"

local shadow, busybox = {}, {}

--- The password field that `add_user` leaves, where the tool can be told.
shadow.FIRST_PASSWORD = "*"

-- doas and su may keep a PATH without the administrator's folders.
local SBIN = "PATH=$PATH:/usr/sbin:/sbin\n"

local ACCOUNT_FILES = { "/etc/passwd", "/etc/shadow", "/etc/group", "/etc/gshadow", "/etc/subuid", "/etc/subgid" }

--- As `sh`, for a command that changes only the files of accounts.
---@param text string
---@return Command
local function editing(text, ...)
  local command = sh(text, ...)
  command.writes = { table.unpack(ACCOUNT_FILES) }
  return command
end

---@param words any[]
---@return Command
local function tool(words)
  local command, shown = editing(SBIN .. 'exec "$@"', table.unpack(words)), {}
  for index, word in ipairs(words) do
    shown[index] = word == "" and "''" or tostring(word)
  end
  command.label = table.concat(shown, " ")
  return command
end

--- `words`, then each option whose value is set, then the name.
---@param words any[]
---@param options any[][] Each a flag and its value; `true` for the flag alone.
---@param name string
---@return Command
local function with_options(words, options, name)
  for _, option in ipairs(options) do
    if option[2] and not is_unknown(option[2]) then
      words[#words + 1] = option[1]
      words[#words + 1] = option[2] ~= true and option[2] or nil
    end
  end
  table.move({ "--", name }, 1, 2, #words + 1, words)
  return tool(words)
end

---@param user table Its record.
---@param how table `system`, `shares_uid`, and the name of its primary `group` unless it gets its own.
---@return Command[]
function shadow.add_user(user, how)
  local options = {
    { "-r", how.system },
    { "-o", how.shares_uid },
    { "-u", user.uid },
    { "-g", how.group },
    { "-U", not how.group },
    { "-k", how.skeleton },
  }
  local home = how.skeleton and "-m" or "-M"
  local words = { "useradd", home, "-d", user.home, "-s", user.shell, "-c", user.comment, "-p", shadow.FIRST_PASSWORD }
  local add = with_options(words, options, user.name)
  add.writes[#add.writes + 1] = how.skeleton and user.home or nil
  return { add }
end

---@param name string
---@param fields table Those of its record that change, and `move_home`.
---@return Command[]
function shadow.change_user(name, fields)
  local options = {
    { "-o", fields.uid ~= nil },
    { "-u", fields.uid },
    { "-g", fields.gid },
    { "-d", fields.home },
    { "-m", fields.move_home },
    { "-s", fields.shell },
    { "-c", fields.comment },
  }
  local modify = with_options({ "usermod" }, options, name)
  -- With a new id it also changes the owners of files in the home.
  modify.writes = not (fields.uid or fields.gid or fields.move_home) and modify.writes or nil
  return { modify }
end

---@param name string
---@param _ boolean? Whether its group goes with it, which userdel knows.
---@param force boolean?
---@return Command[]
function shadow.remove_user(name, _, force)
  return { with_options({ "userdel" }, { { "-f", force } }, name) }
end

-- userdel has no option to leave a user's own group.
local KEEP_GROUP = [[userdel -- "$1" && { cut -d: -f1 /etc/group | grep -Fqx -e "$1" || groupadd -o -g "$2" -- "$1"; }]]

---@param name string
---@param namesake table? Its primary group, if that has its name.
---@return Command
function shadow.remove_user_alone(name, namesake)
  local command = namesake and editing(SBIN .. KEEP_GROUP, name, namesake.gid) or shadow.remove_user(name)[1]
  command.label = "userdel -- " .. name
  return command
end

---@param name string
---@param gid integer?
---@param system boolean?
---@param shares_gid boolean?
---@return Command[]
function shadow.add_group(name, gid, system, shares_gid)
  return { with_options({ "groupadd" }, { { "-r", system }, { "-o", shares_gid }, { "-g", gid } }, name) }
end

---@param group table
---@param gid integer
---@return Command[]
function shadow.renumber_group(group, gid)
  return { tool { "groupmod", "-o", "-g", gid, "--", group.name } }
end

---@param name string
---@return Command[]
function shadow.remove_group(name)
  return { tool { "groupdel", "--", name } }
end

---@param group string
---@param user string
---@param present boolean
---@return Command[]
function shadow.set_member(group, user, present)
  return { tool { "gpasswd", present and "-a" or "-d", user, "--", group } }
end

-- BusyBox has no usermod or groupmod, and its deluser takes a group of the same name whoever else is in it.
-- So those are edits of single fields, under BusyBox's own lock: FILE+, made exclusively and renamed in.
local REWRITE = SBIN
  .. disk.FUNCTIONS
  .. [[set -e
rewrite() {
  [ -e "$1" ] || return 0
  [ -w "$1" ] || { echo "$1 is not writable; set _sudo = true" >&2; exit 1; }
  tries=0
  until (umask 077; set -C; : >"$1+") 2>/dev/null; do
    [ $((tries += 1)) -le 15 ] || { echo "$1 is locked: $1+ exists; if no tool uses it, run: rm $1+" >&2; exit 1; }
    sleep 1
  done
  cp -p "$1" "$1+" && awk -F: -v OFS=: "$2 { print }" "$1" >"$1+" && flush /etc && mv -f "$1+" "$1" ||
    { rm -f "$1+"; exit 1; }
}
export ACCOUNT="$1"
is_it='$1 "" == ENVIRON["ACCOUNT"] ""'
leave='{ kept = ""; found = 0; count = split($4, members, ",")
  for (i = 1; i <= count; i++) if (members[i] "" == ENVIRON["MEMBER"] "") found = 1
    else kept = kept (kept == "" ? "" : ",") members[i]
  if (found) $4 = kept }'
]]

-- adduser and addgroup refuse higher ids, unless BusyBox was built otherwise.
local HIGHEST_ID = 60000
local SET_FIELD = [[export VALUE="$3"; rewrite /etc/passwd "$is_it { \$$2 = ENVIRON[\"VALUE\"] }"]]
local SET_GID = [[rewrite /etc/group "$is_it { \$3 = \"$2\" }"]]
local LEAVE = [[export MEMBER="$2"; for file in group gshadow; do rewrite "/etc/$file" "$is_it $leave"; done]]
local REMOVE_GROUP = [[for file in group gshadow; do rewrite "/etc/$file" "$is_it { next }"; done]]
local REMOVE_USER = [[export MEMBER="$1"; for file in group gshadow; do rewrite "/etc/$file" "$leave"; done
for file in passwd shadow; do rewrite "/etc/$file" "$is_it { next }"; done]]
local RENUMBER = [[rewrite /etc/passwd "\$4 == \"$2\" { \$4 = \"$3\" }"; rewrite /etc/group "$is_it { \$3 = \"$3\" }"]]
local COPY_SKELETON = [[set -e
mkdir -p "${2%/*}/"
mkdir -m 700 "$2"
[ ! -d "$3" ] || cp -a "$3/." "$2"
chown -Rh "$(id -u "$1"):$(id -g "$1")" "$2"
chmod "$4" "$2"]]

local MOVE_HOME = [[[ -d "$1" ] || exit 0
[ ! -e "$2" ] || { echo "$2 exists" >&2; exit 1; }
mv "$1" "$2"]]

--- Fills a home that is not there from the skeleton.
---@param user table Its record.
---@param skeleton string
---@param mode integer
---@return Command
function shadow.make_home(user, skeleton, mode)
  local command = sh(COPY_SKELETON, user.name, (user.home:gsub("/+$", "")), skeleton, ("%o"):format(mode))
  command.writes, command.label = { user.home }, ("copy %s to %s"):format(skeleton, user.home)
  return command
end

busybox.make_home = shadow.make_home

---@param name string
---@param fields table
---@param old table? The record as it stands, if the home's files are to follow a new id.
---@return Command[]
function busybox.change_user(name, fields, old)
  local run = { old and fields.move_home and sh(MOVE_HOME, old.home, fields.home) or nil }
  for number, field in ipairs { false, false, "uid", "gid", "comment", "home", "shell" } do
    if fields[field] then
      run[#run + 1] = editing(REWRITE .. SET_FIELD, name, number, is_unknown(fields[field]) and "?" or fields[field])
    end
  end
  if old and not is_unknown(old.uid) then
    local old_gid = type(fields.gid) == "number" and not is_unknown(old.gid) and old.gid or nil
    if fields.uid or old_gid then
      run[#run + 1] = homes.hand_over(name, fields.home or old.home, { uid = old.uid, gid = old_gid })
    end
  end
  return run
end

---@param user table
---@param how table
---@return Command[]
function busybox.add_user(user, how)
  local run, group = {}, how.group
  if not group and (how.system or not is_unknown(user.uid)) then
    run, group = busybox.add_group(user.name, not is_unknown(user.gid) and user.gid or nil, how.system), user.name
  end
  local is_refused = how.shares_uid or not is_unknown(user.uid) and user.uid > HIGHEST_ID
  local options = { { "-S", how.system }, { "-u", not is_refused and user.uid }, { "-G", group } }
  local words = { "adduser", "-D", "-H", "-h", user.home, "-s", user.shell, "-g", user.comment }
  run[#run + 1] = with_options(words, options, user.name)
  -- adduser also lists the user as a member of its primary group.
  run[#run + 1] = group and not how.is_member and editing(REWRITE .. LEAVE, group, user.name) or nil
  run[#run + 1] = is_refused and busybox.change_user(user.name, { uid = user.uid })[1] or nil
  run[#run + 1] = how.skeleton and busybox.make_home(user, how.skeleton, how.home_mode) or nil
  return run
end

---@param name string
---@param with_group boolean
---@return Command[]
function busybox.remove_user(name, with_group)
  return { editing(REWRITE .. REMOVE_USER .. "\n" .. (with_group and REMOVE_GROUP or ""), name) }
end

---@param name string
---@return Command
function busybox.remove_user_alone(name)
  return busybox.remove_user(name, false)[1]
end

---@param name string
---@param gid integer?
---@param system boolean?
---@param shares_gid boolean?
---@return Command[]
function busybox.add_group(name, gid, system, shares_gid)
  local is_refused = shares_gid or gid and gid > HIGHEST_ID
  local add = with_options({ "addgroup" }, { { "-S", system }, { "-g", not is_refused and gid } }, name)
  return { add, is_refused and editing(REWRITE .. SET_GID, name, gid) or nil }
end

---@param group table
---@param gid integer
---@return Command[]
function busybox.renumber_group(group, gid)
  return { editing(REWRITE .. RENUMBER, group.name, is_unknown(group.gid) and "?" or group.gid, gid) }
end

---@param name string
---@return Command[]
function busybox.remove_group(name)
  return { editing(REWRITE .. REMOVE_GROUP, name) }
end

---@param group string
---@param user string
---@param present boolean
---@return Command[]
function busybox.set_member(group, user, present)
  return { present and tool { "addgroup", "--", user, group } or editing(REWRITE .. LEAVE, group, user) }
end

---@param name string
---@param hash any
---@return Command[]
function shadow.set_password(name, hash)
  local command = editing(SBIN .. [[{ printf '%s:' "$1"; cat; echo; } | chpasswd -e]], name)
  command.stdin = hash
  return { command }
end

busybox.set_password = shadow.set_password

---@param name string
---@param day integer|false Counted from 1970, since usermod would read a date in the host's time zone.
---@return Command[]
function shadow.set_expiry(name, day)
  return { tool { "usermod", "-e", day or "", "--", name } }
end

local DAYS = { min = { "-m", 4 }, max = { "-M", 5 }, warn = { "-W", 6 }, inactive = { "-I", 7 } }

---@param name string
---@param kind "min"|"max"|"warn"|"inactive"
---@param days integer|false
---@return Command[]
function shadow.set_days(name, kind, days)
  return { tool { "chage", DAYS[kind][1], days or -1, "--", name } }
end

---@param name string
---@return Command[]
function shadow.lock(name)
  return { tool { "usermod", "-L", "--", name } }
end

---@param name string
---@param locks integer Red Hat's passwd writes two, and usermod takes one away at a time.
---@return Command[]
function shadow.unlock(name, locks)
  local run = {}
  for index = 1, locks do
    run[index] = tool { "usermod", "-U", "--", name }
  end
  return run
end

-- BusyBox has no chage, and its passwd is not always built.
local EDIT_SHADOW = [[rewrite /etc/shadow "$is_it { $2 }"]]

---@param name string
---@param day integer|false
---@return Command[]
function busybox.set_expiry(name, day)
  return { editing(REWRITE .. EDIT_SHADOW, name, ('$8 = "%s"; $9 = $9'):format(day or "")) }
end

---@param name string
---@param kind "min"|"max"|"warn"|"inactive"
---@param days integer|false
---@return Command[]
function busybox.set_days(name, kind, days)
  return { editing(REWRITE .. EDIT_SHADOW, name, ('$%d = "%s"; $9 = $9'):format(DAYS[kind][2], days or "")) }
end

---@param name string
---@return Command[]
function busybox.lock(name)
  return { editing(REWRITE .. EDIT_SHADOW, name, '$2 = "!" $2') }
end

---@param name string
---@return Command[]
function busybox.unlock(name)
  return { editing(REWRITE .. EDIT_SHADOW, name, 'sub(/^!+/, "", $2)') }
end

--- The commands for a host.
---@param found table The value of `facts.server.account_tools`.
---@return table
return function(found)
  return ({ shadow = shadow, busybox = busybox })[found.kind] or missing("neither useradd nor adduser is installed")
end
