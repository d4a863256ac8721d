local access = require "deploy.firewalld.access"
local entries = require "deploy.firewalld.entries"
local firewalld = require "deploy.tools.firewalld"
local reload = require "operations.firewalld._reload"
local shell = require "operations.firewalld._shell"

local UNLESS_IN_POLICY = [[policies=$(firewall-offline-cmd --list-all-policies) || exit
printf '%s\n' "$policies" | awk -v zone="$1" '
  /^[^ \t]/ { policy = $1 }
  /^  (in|e)gress-zones:/ { for (i = 2; i <= NF; i++) if ($i == zone) found = policy }
  END { if (found) { print "the policy " found " names the zone " zone "; change that first"; exit 1 } }' >&2]]

--- What the call is about in one configuration, or false if the zone is not there.
---@param args table
---@param configuration FirewalldConfiguration
---@return string|false
local function describe(args, configuration)
  local zone = configuration.zones[args.zone]
  local is_default = configuration.default_zone == args.zone
  return zone ~= nil and "target " .. zone.target .. (is_default and ", the default zone" or "")
end

--- What the files are to hold.
---@param args table
---@param seen table
---@return FirewalldConfiguration
local function wanted(args, seen)
  local permanent = merge(seen.permanent)
  if not args.present then
    permanent.zones[args.zone] = nil
    return permanent
  end
  local running = seen.runtime and seen.runtime.zones[args.zone]
  local zone = permanent.zones[args.zone]
    or merge(firewalld.empty_zone(), { target = running and running.target or nil })
  zone.target = args.target or zone.target
  permanent.zones[args.zone] = zone
  permanent.default_zone = args.default and args.zone or permanent.default_zone
  return permanent
end

---@param args table
---@param runtime FirewalldConfiguration|false
---@return boolean
local function needs_reload(args, runtime)
  local zone = runtime and runtime.zones[args.zone]
  if not runtime or not args.present then
    return runtime and zone ~= nil
  end
  return not zone or (args.target or zone.target) ~= zone.target
end

--- What the daemon is to apply, if that is not what it does.
---@param args table
---@param seen table
---@return FirewalldConfiguration?
local function changed_runtime(args, seen)
  if needs_reload(args, seen.runtime) then
    return reload.result(seen.runtime, wanted(args, seen), args.zone)
  elseif seen.runtime and args.default and seen.runtime.default_zone ~= args.zone then
    return merge(seen.runtime, { default_zone = args.zone })
  end
end

---@param args table
---@param seen table
local function check_removable(args, seen)
  local use = seen.builtin.type and "it comes with firewalld" or entries.use_of_zone(args.zone, seen)
  if use then
    refuse(("the zone %s cannot be removed: %s"):format(args.zone, use))
  end
end

--- The command for a change that needs no reload, or nil if there is none to make.
---@param args table
---@param seen table
---@param permanent FirewalldConfiguration
---@param label string
---@return Command?
local function without_reload(args, seen, permanent, label)
  local writes = {}
  local lines, revert = reload.edits(seen.permanent, permanent, writes), nil
  if args.default and seen.runtime and seen.runtime.default_zone ~= args.zone then
    -- The daemon writes its default zone to the file too.
    lines[#lines + 1] = shell.call("firewall-cmd", "--set-default-zone=" .. args.zone)
    revert = reload.revert_default(seen.runtime.default_zone)
    shell.add_written(writes, firewalld.ETC .. "/firewalld.conf")
  end
  local command = sh(table.concat(lines, " && "))
  command.label, command.writes, command.revert = label, writes, revert
  return lines[1] and command
end

return operation {
  summary = "Keep a firewalld zone present or absent, with its target, or as the default zone.",
  details = "It keeps both the permanent and the running configuration. The daemon takes a new zone or target only "
    .. "by a reload. The entries of its zones, policies, ipsets and direct rules are then put back as they were, "
    .. "which takes a moment. Anything else that is in the files takes effect, and the plan shows other zones' "
    .. "targets among that. Only an empty zone is removed.",
  example = [[firewalld.zone { zone = "public", target = "DROP", default = true }]],
  subject = "zone",
  args = {
    zone = { "string", required = true, doc = "Its name." },
    target = {
      "string",
      choices = { "default", "ACCEPT", "DROP", "REJECT" },
      doc = "What becomes of a packet that no entry takes. Left as it is if not given.",
    },
    default = { "boolean", default = false, doc = "Make it the zone of every interface that has no other." },
    present = { "boolean", default = true, doc = "false removes the zone." },
  },
  prepare = function(args)
    firewalld.check_name("zone", args.zone)
    if not args.present and (args.target or args.default) then
      refuse("`present = false` takes no `target` or `default`")
    end
    args.is_guarded = is_guarded()
  end,
  observe = function(args, seen)
    local observed = {
      permanent = facts.firewalld.permanent(),
      runtime = facts.firewalld.runtime(),
      builtin = not args.present and fs.lookup(("/usr/lib/firewalld/zones/%s.xml"):format(args.zone)),
    }
    if seen.permanent and not args.is_guarded then
      access.observe(observed, seen, { runtime = changed_runtime(args, seen) })
    end
    return observed
  end,
  owns = function(args, seen)
    return args.present
      and {
        kind = "firewalld.zone",
        id = args.zone,
        label = "firewalld's zone " .. args.zone,
        exists = seen.permanent.zones[args.zone] ~= nil,
        args = { zone = args.zone },
      }
  end,
  plan = function(args, seen)
    if not args.present then
      check_removable(args, seen)
    end
    local permanent, label = wanted(args, seen), "the change to firewalld's zone " .. args.zone
    local runtime = changed_runtime(args, seen)
    if not args.is_guarded then
      access.check(seen, runtime, needs_reload(args, seen.runtime))
    end
    runtime = runtime or seen.runtime
    local run, changes
    if needs_reload(args, seen.runtime) then
      run, runtime, changes = reload.plan(seen, permanent, label, args.zone)
    else
      run, changes = { without_reload(args, seen, permanent, label) }, {}
    end
    if not run[1] then
      return nil
    elseif not args.present then
      table.insert(run, 1, shell.check("the check of firewalld's policies", UNLESS_IN_POLICY, args.zone))
    end
    local fields = {
      target = "zone " .. args.zone,
      before = { permanent = describe(args, seen.permanent) },
      after = { permanent = describe(args, permanent) },
      run = run,
      expect = { permanent = permanent, runtime = runtime },
      stale = {},
    }
    fields.expect[facts.firewalld.service] = needs_reload(args, seen.runtime) and reload.service_after or nil
    if runtime then
      fields.before.runtime, fields.after.runtime = describe(args, seen.runtime), describe(args, runtime)
    end
    local is_new = not (fields.before.permanent or fields.before.runtime)
    table.insert(changes, 1, change[not args.present and "delete" or is_new and "create" or "update"](fields))
    return changes
  end,
}
