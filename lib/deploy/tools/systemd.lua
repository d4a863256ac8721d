-- Asks a systemd manager about its units, and foresees what a changed file does to them.
local is_deaf = require "deploy.tools.systemd_sockets"

local units = {}

units.FIELDS = "`id`, `exists`, `running`, `enabled`, `masked`, `stale` (its files changed since they were loaded), "
  .. "`state`, `sub_state`, `file_state`, `file`, `linked_to` (if that is a link), "
  .. "`oneshot` (it never stays running), `can_reload`, "
  .. "`invalid` (systemd rejects its files), `deaf` (a running socket that does not listen where its files say), "
  .. "the lists `starts`, `stops`, `follows`, `started_by`, `wanted_by`, `sockets` and `also` (for enabling) of the "
  .. "units that go with it, "
  .. "and `also_enabled`, which says by name whether each of the last is enabled, if it can be"

units.OWN_FOLDER = "/etc/systemd/system"
units.SYSTEM_FOLDERS = {
  units.OWN_FOLDER,
  "/run/systemd/system",
  "/usr/local/lib/systemd/system",
  "/usr/lib/systemd/system",
  "/lib/systemd/system",
}
-- A user's units are below a home, which may be anywhere.
units.ANY_FOLDER = { "/" }

local SUFFIXES = " service socket target device mount automount swap timer path slice scope "
local PROPERTIES = "Id,Names,LoadState,ActiveState,SubState,UnitFileState,NeedDaemonReload,FragmentPath,SourcePath,"
  .. "Type,RemainAfterExit,CanReload,Requires,Wants,BindsTo,RequiredBy,BoundBy,ConsistsOf,WantedBy,TriggeredBy,"
  .. "DropInPaths,After"

-- systemd looks for drop-ins in a listing of its folders, which it renews only when it loads a unit. So it is first
-- asked about one that does not exist.
units.RESCAN = "deploy-rescan.service"

-- Nor does it notice a file in /etc that takes the place of a package's, or show what is enabled with a unit.
local ALSO = [[show_also() {
  [ ! -f "$1" ] || [ ! -r "$1" ] || while read -r setting || [ "$setting" ]; do
    case $setting in Also=* | 'Also '*=*) ;; *) continue ;; esac
    for other in ${setting#*=}; do
      case $other in *%[ipN]*)
        stem=${id%.*} instance=
        case $stem in *@*) instance=${stem#*@} ;; esac
        other=$(printf '%s\n' "$other" | sed "s/%i/$instance/g; s/%p/${stem%%@*}/g; s/%N/$stem/g") ;;
      esac
      printf 'Also=%s=%s\n' "$other" "$(manager is-enabled -- "$other" 2>/dev/null </dev/null)"
    done
  done <"$1"
}
]]
local SHOW = [[shown=$(manager show --property=%s -- %s "$@") || exit
printf '%%s\n' "$shown" | while IFS= read -r line; do
  printf '%%s\n' "$line"
  case $line in
  Id=*) id=${line#Id=}; case $id in *.socket) ! is_deaf "$id" || echo Deaf=yes ;; esac ;;
  DropInPaths=*) for file in ${line#*=}; do show_also "$file"; done ;;
  esac
  file=${line#FragmentPath=}
  [ "$file" != "$line" ] || continue
  show_also "$file"
  [ ! "$file" -ef /dev/null ] || echo MaskStands=yes
  [ "%s" ] || continue
  [ ! -L "$file" ] || echo "LinkedTo=$(readlink -f "$file")"
  own=/etc/systemd/system/${file##*/}
  case $file in /lib/* | /usr/* | /run/systemd/generator/* | /run/systemd/generator.late/*)
    [ ! -e "$own" ] || [ "$own" -ef "$file" ] || echo Overridden=yes ;;
  esac
done]]

--- The name with its suffix. It is checked, because one bad name fails the question for all units.
---@param name string
---@return string
function units.full_name(name)
  local suffix = name:match("%.(%l+)$")
  local full = suffix and SUFFIXES:find(" " .. suffix .. " ", 1, true) and name or name .. ".service"
  if not full:find("^[%w:_\\-][%w:_.\\@-]*$") or #full > 255 then
    refuse(("%q is not a unit's name, which holds only letters, digits and :-_.@\\"):format(name))
  elseif full:find("^[^@]*@%.%l+$") then
    refuse(("%s is a template; name an instance, such as %s"):format(full, (full:gsub("@", "@main"))))
  end
  return full
end

-- sudo and su give no session, or keep the caller's. `--machine=USER@.host` would need a session bus, which the
-- manager's own socket does not.
local AS_USER = [[uid=$(id -u -- %s) || exit
[ ! -d "/run/user/$uid" ] && [ "$uid" = "$(id -u)" ] || export XDG_RUNTIME_DIR="/run/user/$uid"
unset DBUS_SESSION_BUS_ADDRESS
manager() {
  if [ "$uid" = "$(id -u)" ]; then systemctl --user "$@"; else runuser -u %s -- systemctl --user "$@"; fi
}
]]

--- Shell text that defines `manager`, which is systemctl with these options.
---@param options string[]
---@return string
function units.prelude(options)
  local user = (options[2] or ""):match("^%-%-machine=(.*)@%.host$")
  if user or options[1] == "--user" and not options[2] then
    return AS_USER:format(user and quote(user) or "", quote(user or ""))
  end
  local words = { "systemctl" }
  for index, option in ipairs(options) do
    words[index + 1] = quote(option)
  end
  return ('manager() { %s "$@"; }\n'):format(table.concat(words, " "))
end

--- The options that choose a manager.
---@param user_mode boolean?
---@param user_name string?
---@param machine string?
---@return string[]
function units.options(user_mode, user_name, machine)
  local options = { (user_mode or user_name) and "--user" or nil }
  if user_name or machine then
    options[#options + 1] = "--machine=" .. (user_name and user_name .. "@" or "") .. (machine or ".host")
  end
  return options
end

-- The entries of a process that has just ended may still be on their way.
local JOURNAL = [[journal() {
  journalctl --sync 2>/dev/null
  journalctl --quiet --no-pager %s "$@" %s 2>/dev/null
}
]]

--- Shell text that defines `journal`, which is journalctl for the unit "$unit". It follows a `prelude`.
---@param user_mode boolean?
---@param user_name string?
---@param machine string?
---@return string
function units.journal(user_mode, user_name, machine)
  -- `--user-unit` would find only the caller's own units.
  local user = machine and "" or '"_UID=$uid"'
  local matches = ('"_SYSTEMD_USER_UNIT=$unit" %s + "USER_UNIT=$unit" %s'):format(user, user)
  return JOURNAL:format(
    machine and quote("--machine=" .. machine) or "",
    (user_mode or user_name) and matches or '"--unit=$unit"'
  )
end

--- Shell text that defines `is_deaf SOCKET`. A container may have a network of its own, which cannot be seen from here.
---@param options string[]
---@return string
function units.is_deaf(options)
  local machine = (options[#options] or ""):match("^%-%-machine=(.*)")
  return machine and not machine:find("%.host$") and "is_deaf() { false; }\n" or is_deaf
end

---@param options string[]
---@return string
function units.show(options)
  local show = SHOW:format(PROPERTIES, units.RESCAN, #options == 0 and "yes" or "")
  return units.prelude(options) .. units.is_deaf(options) .. ALSO .. show
end

--- The properties of each unit that `systemctl show` printed.
---@param out Output
---@return table<string, string>[]
function units.records(out)
  if regex.test("connect to .*bus|not been booted|in chroot|no such user|Transport endpoint", out.stderr) then
    missing("systemd cannot be reached: " .. out.stderr:match("[^\n]*"))
  elseif out.exit_code ~= 0 then
    refuse(out.stderr:match("^(.-)%s*$"))
  end
  local records = {}
  for _, block in ipairs(regex.split("\n\n", out.stdout)) do
    local record = {}
    for key, value in block:gmatch("(%w+)=([^\n]*)") do
      record[key] = key == "Also" and (record.Also or "") .. " " .. value or value
    end
    records[#records + 1] = record.Id and record.Id ~= units.RESCAN and record or nil
  end
  return records
end

---@param ... string?
---@return string[]
local function names(...)
  local found = json.list {}
  for _, list in pairs { ... } do
    for name in list:gmatch("%S+") do
      found[#found + 1] = name
    end
  end
  table.sort(found)
  return found
end

--- Makes a unit that has only `Also=` in its [Install] section `enabled` if all of those are.
---@param unit table
---@return table
function units.follow_also(unit)
  if unit.file_state == "indirect" then
    unit.enabled = next(unit.also_enabled) ~= nil
    for _, is_enabled in pairs(unit.also_enabled) do
      unit.enabled = unit.enabled and is_enabled
    end
  end
  return unit
end

---@param record table<string, string>?
---@return table
function units.unit(record)
  record = record or refuse("systemctl show left a unit out") --[[@as table]]
  local file_state = record.UnitFileState or ""
  local also, also_enabled, sockets = json.list {}, {}, json.list {}
  for name, state in (record.Also or ""):gmatch("([^%s=]+)=(%S*)") do
    also[#also + 1] = name
    if state == "enabled" or state == "enabled-runtime" or state == "disabled" then
      also_enabled[name] = state == "enabled"
    end
  end
  for _, name in ipairs(names(record.TriggeredBy)) do
    sockets[#sockets + 1] = name:match("^.*%.socket$")
  end
  return units.follow_also {
    id = record.Id,
    exists = record.LoadState ~= "not-found",
    running = record.ActiveState == "active" or record.ActiveState == "reloading",
    enabled = file_state == "enabled",
    masked = record.LoadState == "masked",
    invalid = record.LoadState == "bad-setting" or record.LoadState == "error",
    -- For a masked unit with drop-ins, systemd asks for a reload however often it gets one.
    stale = record.NeedDaemonReload == "yes" and not record.MaskStands or record.Overridden ~= nil,
    state = record.ActiveState,
    sub_state = record.SubState,
    file_state = file_state ~= "" and file_state,
    file = record.FragmentPath ~= "" and record.FragmentPath or false,
    linked_to = record.LoadState == "loaded" and record.LinkedTo or false,
    oneshot = record.Type == "oneshot" and record.RemainAfterExit == "no",
    can_reload = record.CanReload == "yes",
    deaf = record.Deaf ~= nil,
    also = also,
    also_enabled = also_enabled,
    sockets = sockets,
    wanted_by = names(record.WantedBy, record.RequiredBy),
    starts = names(record.Requires, record.Wants, record.BindsTo),
    follows = names(record.After),
    started_by = names(record.WantedBy, record.RequiredBy, record.TriggeredBy),
    stops = names(record.RequiredBy, record.BoundBy, record.ConsistsOf),
  }
end

--- The names under which a unit's drop-ins may be: its own, its template's, each prefix's and its type's.
---@param id string
---@return table<string, boolean>
local function drop_in_names(id)
  local stem, suffix = id:match("^([^@]*).*%.(%l+)$")
  local found = { [id] = true, [stem .. "@." .. suffix] = id:find("@") ~= nil, [suffix] = true }
  for dash in stem:gmatch("()%-") do
    found[stem:sub(1, dash) .. "." .. suffix] = true
  end
  return found
end

--- For `foresee_about`: what the paths of a unit's files and drop-ins hold.
---@param unit table
---@return string[]
function units.file_names(unit)
  local found = { "/" .. unit.id, "/" .. unit.id:gsub("@.*%.", "@."), unit.linked_to or nil }
  for name in pairs(drop_in_names(unit.id)) do
    found[#found + 1] = "/" .. name .. ".d"
  end
  return found
end

--- The unit after a planned change to `node`. `planned_file` is the unit file that it will have.
---@param unit table
---@param node Node
---@param kind "system"|"user"
---@return table
function units.foresee(unit, node, kind)
  local name, rest = node.path:match("/systemd/" .. kind .. "/([^/]+)(.*)$")
  if node.path == unit.linked_to and is_unknown(node.mtime) then
    name, rest = unit.id, ""
  elseif not name or (node.type and not is_unknown(node.mtime)) or node.type == "directory" then
    return unit
  end
  if rest == "" and (name == unit.id or name == unit.id:gsub("@.*%.", "@.")) then
    if node.type == "link" and node.target == "/dev/null" then
      unit.masked, unit.exists = true, true
    elseif node.type then
      unit.exists, unit.planned_file = true, node.path
    elseif node.path == unit.file or node.path == unit.planned_file then
      unit.removed, unit.planned_file = true, nil
    else
      return unit
    end
  elseif not (drop_in_names(unit.id)[name:match("^(.*)%.d$") or ""] and (rest == "" or rest:find("%.conf$"))) then
    return unit
  end
  -- systemd forgets an idle unit that nothing refers to, and so reads it afresh without being told.
  unit.stale, unit.invalid = unit.stale == true or unit.running or unit.exists and unknown(), false
  return unit
end

return units
