local units = require "deploy.tools.systemd"

-- What generators read, and units that are not loaded yet, are not among any unit's files.
local INPUTS = {
  "/etc/systemd/system.conf",
  "/etc/systemd/system.conf.d",
  "/etc/containers/systemd",
  "/etc/fstab",
  "/etc/crypttab",
  "/etc/init.d",
  table.unpack(units.SYSTEM_FOLDERS),
}

local PROPERTIES = "Id,NeedDaemonReload,LoadState,DropInPaths"
local STALE = ("manager show --all --property=%s -- %s '*' || exit\necho\n"):format(PROPERTIES, units.RESCAN)
-- Each reload makes the generators' folders anew.
local NEWER = [[for loaded in /run/systemd/generator /run/systemd/generator.late; do
  [ -d "$loaded" ] || continue
  find "$@" -cnewer "$loaded" -printf 'newer %p\n' -quit 2>/dev/null
  break
done
true]]

return fact {
  summary = "A unit or file that changed since systemd last read its configuration, or false.",
  details = "For the system's manager that includes new units, `/etc/fstab` and Podman's Quadlet files. "
    .. "For any other it is only the loaded units.",
  args = {
    { "boolean", name = "user_mode", default = false, doc = "Ask a user's manager." },
    { "string", name = "user_name", doc = "Whose; by default the acting user's." },
    { "string", name = "machine", doc = "A container that `machinectl` knows." },
  },
  requires = "systemctl",
  costly = true,
  success_codes = {},
  paths = function(...)
    return #units.options(...) == 0 and INPUTS or units.ANY_FOLDER
  end,
  command = function(...)
    local options = units.options(...)
    return sh(units.prelude(options) .. STALE .. (#options == 0 and NEWER or ""), table.unpack(INPUTS))
  end,
  parse = function(out)
    for _, record in ipairs(units.records(out)) do
      -- For a masked unit with drop-ins, systemd asks for a reload however often it gets one.
      local always_asks = record.LoadState == "masked" and record.DropInPaths ~= ""
      if record.NeedDaemonReload == "yes" and not always_asks then
        return record.Id
      end
    end
    return out.stdout:match("\nnewer ([^\n]+)")
  end,
  foresee = function(changed, node, ...)
    if #units.options(...) == 0 then
      return changed and not is_unknown(changed) and changed or node.path
    end
    return changed or node.path:find("/systemd/") and unknown()
  end,
}
