local units = require "deploy.tools.systemd"

-- systemd caches whether a unit is enabled until its next reload, and does not know for an init script. The links do.
local LINKS = [[ || exit
echo
for unit; do
  for link in /etc/systemd/system/*.wants/"$unit" /etc/systemd/system/*.requires/"$unit" \
    /etc/systemd/system/*.upholds/"$unit" /etc/rc[2-5].d/S??"${unit%.service}"; do
    [ ! -L "$link" ] || echo "link $unit $link"
  done
done]]

---@param record table<string, string>?
---@param name string
---@param linked table<string, boolean>
---@return table
local function describe(record, name, linked)
  local unit = units.unit(record)
  local source = assert(record).SourcePath or ""
  if unit.file_state == "generated" and source:find("/init%.d/") then
    unit.enabled = linked["script " .. name] or false
    unit.file_state = unit.enabled and "enabled" or "disabled"
  elseif assert(record).Names == name and (unit.file_state == "enabled" or unit.file_state == "disabled") then
    unit.enabled = linked["unit " .. name] or false
    unit.file_state = unit.enabled and "enabled" or "disabled"
  elseif (not unit.file_state or unit.file_state == "bad") and linked["unit " .. name] then
    -- Its file is gone, and the link that is left would start it again once that is back.
    unit.enabled = true
  end
  return unit
end

return fact {
  summary = "A unit of the system's systemd: " .. units.FIELDS .. ".",
  details = "One `systemctl` call serves all units.",
  example = [[host:get(facts.systemd.unit("nginx")).running]],
  args = { { "string", name = "unit", required = true, doc = "Its name; `.service` may be left out." } },
  requires = "systemctl",
  batch = true,
  success_codes = {},
  paths = units.SYSTEM_FOLDERS,
  command = function(calls)
    local command = sh(units.show {} .. LINKS)
    for index, call in ipairs(calls) do
      command[index] = units.full_name(call[1])
    end
    return command
  end,
  parse = function(out, calls)
    local records, linked, values = units.records(out), {}, {}
    for name, link in out.stdout:gmatch("\nlink (%S+) (%S+)") do
      linked[(link:find("^/etc/rc") and "script " or "unit ") .. name] = true
    end
    for index, call in ipairs(calls) do
      values[index] = describe(records[index], units.full_name(call[1]), linked)
    end
    return values
  end,
  foresee_about = units.file_names,
  foresee = function(unit, node)
    return units.foresee(unit, node, "system")
  end,
}
