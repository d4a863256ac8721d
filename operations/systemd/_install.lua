-- Enabling and masking a unit.
local manager = require "operations.systemd._manager"

local install = {}

local CANNOT_BE_ENABLED = {
  static = "it has no [Install] section",
  indirect = "it is only enabled through other units",
  generated = "a generator makes it",
  transient = "it is transient",
}

--- The unit as it will be once its planned file holds `text`.
---@param unit table
---@param text string
function install.foresee(unit, text)
  local function has(setting)
    return regex.test([[(?m)^\s*]] .. setting, text)
  end
  for field, settings in pairs { starts = "Requires|Wants|BindsTo", also = "Also" } do
    for _, found in ipairs(regex.find_all(("(?m)^\\s*(?:%s)\\s*=(.*)$"):format(settings), text)) do
      for name in found[1]:gmatch("%S+") do
        table.insert(unit[field], name)
      end
    end
  end
  unit.oneshot = has [[Type\s*=\s*oneshot]] and not has [[RemainAfterExit\s*=\s*(?i:1|yes|true|on)]]
  if has [[(WantedBy|RequiredBy|UpheldBy|Alias)\s*=\s*\S]] then
    unit.file_state = unit.enabled and "enabled" or "disabled"
  elseif not unit.enabled then
    unit.file_state = has [[Also\s*=\s*\S]] and "indirect" or "static"
  end
end

--- `verb` is a systemctl command that sets one attribute, and reloads the manager as it does.
---@param args table
---@param unit table
---@param verb string
---@param attribute string
---@return Change
local function set(args, unit, verb, attribute)
  local wanted, affected = args[attribute], { [unit.id] = true }
  for _, name in ipairs(attribute == "enabled" and unit.also or {}) do
    affected[name] = true
  end
  -- systemctl refuses to enable a unit by an alias.
  local run = { manager.command(args, verb, "--", attribute == "enabled" and unit.id or args.service) }
  -- A mask that lasts until the next boot is a link of its own, and may lie under the other.
  run[2] = verb == "unmask" and manager.command(args, verb, "--runtime", "--", args.service) or nil
  return change.update {
    target = args.service,
    before = { [attribute] = not wanted },
    after = { [attribute] = wanted },
    reason = ("%s is %s%s"):format(args.service, wanted and "not " or "", attribute),
    run = run,
    expect = manager.expect(args, function(other)
      if affected[other.id] then
        other[attribute] = wanted
        other.file_state = verb == "mask" and "masked" or other.file_state
      end
    end, true),
    -- What a mask hid is known only once it is gone.
    stale = verb == "unmask" and { manager.unit(args) } or {},
  }
end

--- The files of the units that could start it, if it is the administrator's own and nothing is known to.
---@param args table
---@param unit table
---@return Fact[]?
function install.look_for_triggers(args, unit)
  local stem = (unit.planned_file or unit.file or ""):match("^(/etc/systemd/system/.*)%.service$")
  local may_be_static = unit.planned_file or unit.file_state == "static"
  if args.enabled and stem and may_be_static and not unit.oneshot and not (unit.started_by or {})[1] then
    return { fs.lookup(stem .. ".timer"), fs.lookup(stem .. ".socket"), fs.lookup(stem .. ".path") }
  end
end

---@param args table
---@param unit table
---@param triggers Node[]?
---@return Change?
---@return string? why_not
function install.enable(args, unit, triggers)
  local obstacle = CANNOT_BE_ENABLED[unit.file_state]
  if args.enabled == nil or args.enabled == unit.enabled then
    return nil
  elseif args.enabled and obstacle then
    local is_stranded = triggers and not (triggers[1].type or triggers[2].type or triggers[3].type or unit.oneshot)
    if is_stranded and unit.file_state == "static" then
      local advice = "add one with `WantedBy=multi-user.target`, or leave `enabled` out"
      refuse(("%s would not start at boot, since it has no [Install] section; %s"):format(args.service, advice))
    end
    return nil, ("%s cannot be enabled: %s"):format(args.service, obstacle)
  end
  return set(args, unit, args.enabled and "enable" or "disable", "enabled")
end

---@param args table
---@param unit table
---@return Change?
function install.mask(args, unit)
  local is_fleeting = unit.file_state == "masked-runtime"
  if args.masked == nil or args.masked == unit.masked and not (args.masked and is_fleeting) then
    return nil
  end
  local file = unit.planned_file or not unit.removed and unit.file
  if args.masked and file == "/etc/systemd/system/" .. args.service then
    refuse(("%s cannot be masked, because the mask would take the place of %s"):format(args.service, file))
  end
  return set(args, unit, args.masked and "mask" or "unmask", "masked")
end

return install
