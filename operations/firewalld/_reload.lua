-- A reload that keeps what the daemon applies. Only a reload brings in a zone, a target or a service's definition, and
-- a plain one would drop every entry that is not permanent, such as fail2ban's bans.
local firewalld = require "deploy.tools.firewalld"
local shell = require "operations.firewalld._shell"

local reload = {}

-- firewalld does not list the entries of such a set.
local CHECK_IPSETS = [[for set in $(firewall-cmd --get-ipsets); do
  if firewall-cmd --info-ipset="$set" | grep -q '^  options:.* timeout='; then
    echo "this needs a reload, which would lose the entries of the ipset $set; make the change yourself" >&2
    exit 1
  fi
done]]

-- `entries` prints a line for each entry, such as "--zone=public port=80/tcp". It leaves out the zone in `$except`.
-- The timer of an entry with a timeout outlives a reload, and so still removes the entry that is added again.
local FUNCTIONS = [==[
flatten() {
  listing=$(firewall-cmd "$2") || return
  printf '%s\n' "$listing" | awk -v kind="$1" '
    /^[^ \t]/ { scope = "--" kind "=" $1; next }
    /^\t/ { print scope, option "=" substr($0, 2); next }
    /^  / {
      colon = index($0, ":"); option = substr($0, 3, colon - 3); count = split(substr($0, colon + 1), words, " ")
      sub(/ /, "-", option)
      if (words[1] == "yes" && option ~ /^(masquerade|forward|icmp-block-inversion)$/) print scope, option
      else if (sub(/s$/, "", option)) for (i = 1; i <= count; i++) print scope, option "=" words[i]
    }' | awk -v except="--zone=$except" '$1 != except'
}
prefixed() {
  prefix=$1
  shift
  listing=$(firewall-cmd "$@") && printf '%s\n' "$listing" | sed -n "s/^./$prefix&/p"
}
entries() {
  sets=$(firewall-cmd --get-ipsets) || return
  for set in $sets; do prefixed "--ipset=$set entry=" --ipset="$set" --get-entries || return; done
  flatten zone --list-all-zones && flatten policy --list-all-policies || return
  for kind in chain rule passthrough; do prefixed "--direct $kind " --direct --get-all-${kind}s || return; done
}
only_in() {
  printf '%s\n' "$2" '#' "$1" | awk '$0 == "#" { second = 1; next } !second { has[$0] } second && NF && !($0 in has)'
}
apply() {
  printf '%s\n' "$2" | awk 'NF && $1 != "--direct" { sub(/=.*/, "", $2); if (!seen[$1, $2]++) print $1, $2 }' |
    while read -r scope option; do
      printf '%s\n' "$2" | awk -v start="$scope $option" -v verb="$1" \
        '$0 == start || index($0, start "=") == 1 { print "--" verb "-" substr($0, length($1) + 2) }' |
        tr '\n' '\0' | xargs -0 firewall-cmd "$scope"
    done
  printf '%s\n' "$2" | sed -n "s/^--direct /--$1-/p" | xargs -r -L 1 firewall-cmd --direct
} >/dev/null
record() { except=$1 && before=$(entries); }
reload() {
  firewall-cmd --reload >/dev/null && after=$(entries) || return
  apply remove "$(only_in "$after" "$before" | sed '1!G;h;$!d')"
  apply add "$(only_in "$before" "$after")" || :
}
check_kept() {
  [ "$(only_in "$before" "$after")" ] || return 0
  after=$(entries) || return
  lost=$(only_in "$before" "$after")
  [ "$lost" ] || return 0
  printf 'firewalld was reloaded, and these entries could not be added again:\n%s\n' "$lost" >&2
  return 1
}
]==]

-- `lend_files COMMAND...` lets a command change the restored files, and then puts them back. `reload_as DEFAULT
-- ZONE=TARGET...` gives the daemon these zones, which the files may lack if they had drifted.
local REVERT_FUNCTIONS = [[
lend_files() {
  cd /etc/firewalld && kept=$(mktemp -d .kept.XXXXXX) && cp -a zones firewalld.conf* "$kept" || return
  "$@"
  outcome=$?
  for file in zones/*.xml* firewalld.conf*; do
    if [ ! -e "$kept/$file" ]; then rm -f "$file"; else cmp -s "$file" "$kept/$file" || mv -f "$kept/$file" "$file"; fi
  done
  rm -rf "$kept"
  return $outcome
}
reload_as() {
  [ "$(firewall-offline-cmd --get-default-zone)" = "$1" ] && zone= || zone=$1
  shift
  stored=$(firewall-offline-cmd --list-all-zones |
    awk '/^[^ \t]/ { zone = $1 } $1 == "target:" { printf " %s=%s ", zone, $2 }')
  for pair; do
    case $stored in *" $pair "*) continue ;; *" ${pair%=*}="*) ;; *) echo '<zone/>' >"zones/${pair%=*}.xml" ;; esac
    firewall-offline-cmd --zone="${pair%=*}" --set-target="${pair#*=}" || return
  done
  { [ -z "$zone" ] || firewall-offline-cmd --set-default-zone="$zone"; } && reload
}
]]

---@param zone FirewalldZone
---@return string
local function stored_target(zone)
  return zone.target == "REJECT" and "%%REJECT%%" or zone.target
end

-- With `--new-zone`, `--delete-zone` or `--set-default-zone`, firewall-offline-cmd also writes the default zone's file
-- again, without its comments. So these three are done without it.
local SET_DEFAULT = [=[(zone=%s file=/etc/firewalld/firewalld.conf pattern='^[[:space:]]*DefaultZone[[:space:]]*=.*'
if grep -qs "$pattern" $file; then sed -i "s/$pattern/DefaultZone=$zone/" $file
else printf '\nDefaultZone=%%s\n' "$zone" >>$file; fi)]=]

--- The file goes again unless firewalld takes it.
---@param name string
---@return string
local function new_zone(name)
  local file = quote(shell.zone_file(name))
  local check = shell.call("firewall-offline-cmd", "--zone=" .. name, "--set-target=default")
  return ("{ (umask 022 && echo '<zone/>' >%s) && %s || { rm -f %s; false; }; }"):format(file, check, file)
end

--- The shell commands that give the files the zones, targets and default zone of `to`.
---@param from FirewalldConfiguration
---@param to FirewalldConfiguration
---@param writes string[] It gains the files that they write.
---@return string[]
function reload.edits(from, to, writes)
  local names, lines, deletions = {}, {}, {}
  for name in pairs(merge(from.zones, to.zones)) do
    names[#names + 1] = name
  end
  table.sort(names)
  for _, name in ipairs(names) do
    local old, new, count = from.zones[name], to.zones[name], #lines + #deletions
    if not old then
      lines[#lines + 1] = new_zone(name)
    end
    if not new then
      deletions[#deletions + 1] = shell.call("mv", "-f", shell.zone_file(name), shell.zone_file(name) .. ".old")
    elseif new.target ~= (old and old.target or "default") then
      lines[#lines + 1] = shell.call("firewall-offline-cmd", "--zone=" .. name, "--set-target=" .. stored_target(new))
    end
    if #lines + #deletions > count then
      shell.add_written(writes, shell.zone_file(name))
    end
  end
  if from.default_zone ~= to.default_zone then
    lines[#lines + 1] = SET_DEFAULT:format(quote(to.default_zone))
    shell.add_written(writes, firewalld.ETC .. "/firewalld.conf")
  end
  return table.move(deletions, 1, #deletions, #lines + 1, lines)
end

--- What the daemon applies after a reload of `permanent`.
---@param runtime FirewalldConfiguration
---@param permanent FirewalldConfiguration
---@param own string? The zone that the call is about. If it is new, it comes with its permanent entries.
---@return FirewalldConfiguration
function reload.result(runtime, permanent, own)
  local zones = {}
  for name, zone in pairs(permanent.zones) do
    zones[name] = merge(runtime.zones[name] or name == own and zone or firewalld.empty_zone(), { target = zone.target })
  end
  return { default_zone = permanent.default_zone, zones = zones }
end

--- What `facts.firewalld.service` becomes.
---@param service table
---@return table
function reload.service_after(service)
  return { permanent = service.permanent, runtime = service.permanent }
end

--- The changes, only to be shown, that others have made permanent and that the reload brings in too.
---@param runtime FirewalldConfiguration
---@param after FirewalldConfiguration
---@param own string?
---@return Change[]
local function side_effects(runtime, after, own)
  local changes = {}
  ---@param target string
  ---@param old string|false|nil
  ---@param new string
  local function show(target, old, new)
    local fields = { target = target .. ", by the reload", before = old or nil, after = new, stale = {} }
    changes[#changes + 1] = old ~= new and change.update(fields) or nil
  end
  for name in pairs(runtime.zones) do
    if name ~= own and not after.zones[name] then
      refuse(
        ("this needs a reload, which would drop the zone %s, as it is not permanent; "):format(name)
          .. "keep or remove it with firewalld.zone first"
      )
    end
  end
  for name, zone in pairs(after.zones) do
    if name ~= own then
      show("the target of zone " .. name, runtime.zones[name] and runtime.zones[name].target, zone.target)
    end
  end
  if after.default_zone ~= own then
    show("the default zone", runtime.default_zone, after.default_zone)
  end
  table.sort(changes, function(left, right)
    return left.target < right.target
  end)
  return changes
end

--- The `revert` that brings back the daemon's zones, targets and default zone.
---@param runtime FirewalldConfiguration
---@param removed string? A zone that comes back with the entries of its file.
---@return string?
local function revert(runtime, removed)
  local zones = {}
  for name, zone in pairs(runtime.zones) do
    zones[#zones + 1] = name .. "=" .. stored_target(zone)
  end
  table.sort(zones)
  local call = shell.call("lend_files", "reload_as", runtime.default_zone, table.unpack(zones))
  return shell.revert({ ("record %s && %s"):format(quote(removed or ""), call) }, FUNCTIONS .. REVERT_FUNCTIONS)
end

--- The `revert` for a change of the daemon's default zone alone.
---@param zone string The one before.
---@return string?
function reload.revert_default(zone)
  return shell.revert({ shell.call("lend_files", "firewall-cmd", "--set-default-zone=" .. zone) }, REVERT_FUNCTIONS)
end

--- Plans to make the files `permanent`, and to reload.
---@param seen table It has the facts `permanent` and `runtime`.
---@param permanent FirewalldConfiguration
---@param label string
---@param own string? The zone that the call is about.
---@return Command[]
---@return FirewalldConfiguration runtime What the daemon then applies.
---@return Change[] side_effects
function reload.plan(seen, permanent, label, own)
  local after, writes = reload.result(seen.runtime, permanent, own), {}
  local except = own and not (seen.runtime.zones[own] and after.zones[own]) and own or ""
  local lines = reload.edits(seen.permanent, permanent, writes)
  table.insert(lines, 1, "record " .. quote(except))
  shell.add_written(writes, firewalld.ETC .. "/firewalld.conf")
  local command = sh(FUNCTIONS .. table.concat(lines, " && ") .. " && reload && check_kept")
  command.label, command.writes, command.revert =
    label, writes, revert(seen.runtime, seen.runtime.zones[except] and except)
  -- Only this command knows the entries between the reload and its end.
  command.detach = true
  return { shell.check("the check of firewalld's ipsets", CHECK_IPSETS), command },
    after,
    side_effects(seen.runtime, after, own)
end

return reload
