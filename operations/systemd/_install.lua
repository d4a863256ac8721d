-- Enabling and masking a unit.
local manager = require "deploy.tools.systemd_manager"
local units = require "deploy.tools.systemd"

local install = {}

local CANNOT_BE_ENABLED = {
  static = "it has no [Install] section",
  indirect = "it is only enabled through other units",
  generated = "a generator makes it",
  transient = "it is transient",
}

--- The units that a unit file's `settings` name.
---@param text string
---@param settings string A regex.
---@return string[]
local function named_by(text, settings)
  local names = {}
  for _, found in ipairs(regex.find_all(("(?m)^\\s*(?:%s)\\s*=(.*)$"):format(settings), text)) do
    for name in found[1]:gmatch("%S+") do
      names[#names + 1] = name
    end
  end
  return names
end

--- The facts of the units that decide whether it starts at boot, where its own fact cannot tell.
---@param args table
---@param unit table
---@param text string? What its planned file holds.
---@return table<string, Fact>?
function install.look_for_others(args, unit, text)
  local has_no_switch = args.enabled == false and not args.masked and CANNOT_BE_ENABLED[unit.file_state]
  local others = {}
  for _, list in ipairs { has_no_switch and unit.wanted_by or {}, text and named_by(text, "Also") or {} } do
    for _, name in ipairs(list) do
      others[name] = regex.test([[^[\w:.-]+(@[\w:.-]+)?\.[a-z]+$]], name) and manager.unit(args, name) or nil
    end
  end
  return next(others) and others
end

--- The unit as it will be once its planned file holds `text`.
---@param unit table
---@param text string
---@param others table<string, table>
function install.foresee(unit, text, others)
  local function has(setting)
    return regex.test([[(?m)^\s*]] .. setting, text)
  end
  for field, settings in pairs { starts = "Requires|Wants|BindsTo", also = "Also" } do
    for _, name in ipairs(named_by(text, settings)) do
      table.insert(unit[field], name)
    end
  end
  unit.also_enabled = unit.also_enabled or {}
  for _, name in ipairs(unit.also) do
    local other = others[name]
    if other and other.exists and not other.masked and (other.planned_file or other.file_state ~= "static") then
      unit.also_enabled[name] = other.enabled
    end
  end
  unit.oneshot = has [[Type\s*=\s*oneshot]] and not has [[RemainAfterExit\s*=\s*(?i:1|yes|true|on)]]
  if has [[(WantedBy|RequiredBy|UpheldBy|Alias)\s*=\s*\S]] then
    unit.file_state = unit.enabled and "enabled" or "disabled"
  elseif not unit.enabled then
    unit.file_state = has [[Also\s*=\s*\S]] and "indirect" or "static"
  end
  units.follow_also(unit)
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
    expect = manager.expect(args, { unit.id, table.unpack(unit.also) }, function(other)
      if affected[other.id] then
        other[attribute] = wanted
        other.file_state = verb == "mask" and "masked" or other.file_state
      end
      for name in pairs(attribute == "enabled" and other.also_enabled or {}) do
        if affected[name] then
          other.also_enabled[name] = wanted
          units.follow_also(other)
        end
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

--- Refuses a unit that has no switch, and that no boot would start.
---@param args table
---@param unit table
---@param triggers Node[]?
local function check_is_started(args, unit, triggers)
  local has_no_trigger = triggers and not (triggers[1].type or triggers[2].type or triggers[3].type or unit.oneshot)
  local is_alone = not (unit.started_by or {})[1] and not unit.stale
  local advice = unit.file_state == "static" and has_no_trigger and "add one with `WantedBy=multi-user.target`"
    or unit.file_state == "generated" and is_alone and "say so in what it is made from"
    or unit.file_state == "transient" and "give it a unit file"
  if advice then
    local message = "%s would not start at boot, since %s; %s, or leave `enabled` out"
    refuse(message:format(args.service, CANNOT_BE_ENABLED[unit.file_state], advice))
  end
end

--- Refuses a unit that has no switch, and that another starts at each boot.
---@param args table
---@param unit table
---@param others table<string, table>
local function check_is_not_started(args, unit, others)
  for _, name in ipairs(not args.masked and unit.wanted_by or {}) do
    local other = others[name]
    if other and (other.enabled or other.running and CANNOT_BE_ENABLED[other.file_state]) then
      local message = "%s cannot be disabled, since %s, and %s starts it at boot; set `masked = true` to keep it off"
      refuse(message:format(args.service, CANNOT_BE_ENABLED[unit.file_state], name))
    end
  end
end

---@param args table
---@param unit table
---@param seen { triggers: Node[]?, others: table<string, table>? }
---@return Change?
---@return string? why_not
function install.enable(args, unit, seen)
  local obstacle, is_right = CANNOT_BE_ENABLED[unit.file_state], args.enabled == unit.enabled
  for _, is_enabled in pairs(unit.file_state == "indirect" and unit.also_enabled or {}) do
    obstacle, is_right = nil, is_right and is_enabled == args.enabled
  end
  if args.enabled == false and obstacle and is_right then
    return check_is_not_started(args, unit, seen.others or {})
  elseif args.enabled == nil or is_right then
    return nil
  elseif args.enabled and obstacle then
    check_is_started(args, unit, seen.triggers)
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
