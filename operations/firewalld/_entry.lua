-- What the operations share that keep one entry of a zone, in the running and in the permanent configuration.
local access = require "deploy.firewalld.access"
local entries = require "deploy.firewalld.entries"
local firewalld = require "deploy.tools.firewalld"
local shell = require "operations.firewalld._shell"

local entry = {}

entry.DETAILS = "It keeps both the permanent configuration and the running daemon's, without a reload. "
  .. "If the daemon is stopped, it changes only the files. Outside `guarded`, a change that would shut out "
  .. "the login is refused."

-- The daemon writes a zone from its own copy, which it reads again five seconds after someone else changed the file.
local AWAIT_DAEMON = [[words() { "$@" 2>/dev/null | tr ' ' '\n' | sort; }
await_daemon() {
  [ -n "$(find "${2%/*}" "$2" -prune -cmin -1 2>/dev/null)" ] || return 0
  for _ in 1 2 3 4 5 6 7 8 9 10; do
    copy=$(words firewall-cmd --permanent --info-zone="$1")
    [ "$copy" != "$(words firewall-offline-cmd --info-zone="$1")" ] || return 0
    sleep 1
  done
  echo "firewalld has not read $2 since that was changed; reload it" >&2
  exit 1
}
]]

---@param edit FirewalldEdit
---@return FirewalldEdit
local function inverse(edit)
  local verb = ({ add = "remove", remove = "add", change = "change" })[edit.verb]
  return { verb = verb, zone = edit.from or edit.zone, value = edit.value }
end

---@param option string
---@param how "runtime"|"permanent"|"offline"
---@param edit FirewalldEdit
---@return string
local function call(option, how, edit)
  option = ("--%s-%s"):format(edit.verb, option)
  -- The shorter name is an option of an older program there.
  option = how == "offline" and option == "--remove-service" and option .. "-from-zone" or option
  local zone, word = "--zone=" .. edit.zone, edit.value and option .. "=" .. edit.value or option
  if how == "permanent" then
    return shell.call("firewall-cmd", "--permanent", zone, word)
  end
  return shell.call(how == "offline" and "firewall-offline-cmd" or "firewall-cmd", zone, word)
end

--- One command for all edits. Those of the daemon come first, since the kernel too may refuse one, and an edit that
--- fails takes back the ones before it.
---@param option string
---@param edits table<"runtime"|"permanent", FirewalldEdit[]>
---@param has_daemon boolean
---@param label string
---@return Command
local function command(option, edits, has_daemon, label)
  local waits, lines, back, revert, writes = {}, {}, "", {}, {}
  for _, view in ipairs { "runtime", "permanent" } do
    local how = has_daemon and view or "offline"
    for _, edit in ipairs(edits[view]) do
      lines[#lines + 1] = ("%s || { status=$?; %sexit $status; }\n"):format(call(option, how, edit), back)
      local opposite = call(option, how, inverse(edit))
      back = opposite .. "; " .. back
      for _, zone in ipairs { edit.zone, edit.from } do
        shell.add_written(writes, shell.zone_file(zone))
        waits[#waits + 1] = how == "permanent" and shell.call("await_daemon", zone, shell.zone_file(zone)) .. "\n"
          or nil
      end
      if how == "runtime" then
        -- A later command's revert may have reloaded the daemon, without the block's own zone or service.
        table.insert(
          revert,
          1,
          opposite .. (edit.verb == "add" and " || case $? in 101 | 112) ;; *) false ;; esac" or "")
        )
      elseif how == "permanent" and option == "interface" then
        -- NetworkManager keeps the zone of its interface in a file of its own, which is not restored.
        local connection = "nmcli -g GENERAL.CONNECTION device show " .. quote(edit.value or "")
        table.insert(revert, 1, ('[ -z "$(%s 2>/dev/null)" ] || %s'):format(connection, opposite))
      end
    end
  end
  local run = sh((waits[1] and AWAIT_DAEMON or "") .. table.concat(waits) .. table.concat(lines))
  run.label, run.writes, run.revert = label, writes, shell.revert(revert)
  return run
end

--- The common arguments, with an operation's `own`.
---@param own table<string, Argument>
---@return table<string, Argument>
function entry.args(own)
  return merge({
    zone = { "string", doc = "The zone. By default it is the default zone." },
    present = { "boolean", default = true, doc = "false removes it from the zone." },
    permanent = { "boolean", default = true, doc = "false leaves the permanent configuration as it is." },
    runtime = { "boolean", default = true, doc = "false leaves the running daemon as it is." },
  }, own)
end

--- Checks the common arguments, and notes the entry as firewall-cmd takes it.
---@param args table
---@param value string?
function entry.prepare(args, value)
  if args.zone then
    firewalld.check_name("zone", args.zone)
  end
  if not (args.permanent or args.runtime) then
    refuse("with `permanent = false` and `runtime = false` there is nothing to keep; leave out one of them")
  end
  args.value, args.is_guarded = value, is_guarded()
end

---@return table
function entry.observe()
  return { permanent = facts.firewalld.permanent(), runtime = facts.firewalld.runtime() }
end

--- What an `owned` block remembers of the entry.
---@param option string
---@param args table
---@param seen table
---@param name string It ends with the call's subject.
---@return Resource|false
function entry.resource(option, args, seen, name)
  local zone, view = args.zone or seen.permanent.default_zone, seen[args.permanent and "permanent" or "runtime"]
  return args.present
    and {
      kind = "firewalld.entry",
      id = table.concat({ zone, option, entries.key(option, args.value) }, " "),
      label = args.value and ("firewalld's %s %s"):format(zone, name) or "masquerading in firewalld's zone " .. zone,
      exists = view and entries.is_held(option, view.zones[zone], args.value),
      args = { option = option, value = args.value, zone = zone, permanent = args.permanent, runtime = args.runtime },
    }
end

---@param args table
---@param seen table
local function check_zone(args, seen)
  if not (args.permanent or seen.runtime) then
    missing("firewalld is not running, and `permanent = false` is about the daemon alone; start it first")
  end
  for _, view in ipairs { "permanent", "runtime" } do
    local name = args[view] and seen[view] and (args.zone or seen[view].default_zone)
    if name and not seen[view].zones[name] then
      missing(("firewalld's %s configuration has no zone %s; make it with firewalld.zone"):format(view, name))
    end
  end
end

--- Whether the call could shut out the login, with nothing to take that back.
---@param option string
---@param args table
---@return boolean
local function is_risky(option, args)
  local only_allows = option == "masquerade" or args.present and (option == "port" or option == "service")
  return not (only_allows or args.is_guarded)
end

---@param option string
---@param args table
---@param seen table
---@return Change?
local function plan(option, args, seen)
  if args.present then
    check_zone(args, seen)
  end
  local edits, after = entries.plan(option, args, seen)
  local edit = edits.permanent[1] or edits.runtime[1]
  if not edit then
    return nil
  elseif is_risky(option, args) then
    access.check(seen, after.runtime)
  end
  local name = option == "rich-rule" and args.value or option .. (args.value and " " .. args.value or "")
  local fields = { target = ("%s in zone %s"):format(name, edit.zone), before = {}, after = {}, stale = {} }
  fields.expect = entries.expect(option, edits)
  for view in pairs(after) do
    fields.before[view], fields.after[view] = not args.present, args.present
  end
  fields.reason = edit.from and "it is in zone " .. edit.from
  fields.run = command(option, edits, seen.runtime ~= false, "the change to firewalld's " .. fields.target)
  return change[not args.present and "delete" or edit.from and "update" or "create"](fields)
end

--- Completes the `definition` of an operation for one kind of entry.
---@param option string As in `--add-OPTION`.
---@param definition Operation
---@return Operation
function entry.operation(option, definition)
  definition.args = entry.args(definition.args or {})
  definition.observe = function(args, seen)
    local observed = entry.observe()
    if seen.permanent and is_risky(option, args) then
      access.observe(observed, seen, { runtime = select(2, entries.plan(option, args, seen)).runtime })
    end
    return observed
  end
  definition.plan = function(args, seen)
    return plan(option, args, seen)
  end
  definition.owns = definition.owns
    or function(args, seen)
      return entry.resource(option, args, seen, option .. " " .. (args.value or ""))
    end
  return operation(definition)
end

--- The same as a step, for an operation that has other steps before it.
---@param option string
---@return fun(args: table): Step
function entry.step(option)
  local own = { value = { "string", required = true }, is_guarded = { "boolean", required = true } }
  local keep = entry.operation(option, { args = own })
  return function(args)
    local given = {}
    for name in pairs(keep.args or {}) do
      given[name] = args[name]
    end
    return step(keep, given)
  end
end

return entry
