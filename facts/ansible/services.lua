local LIST = [[PATH=$PATH:/usr/sbin:/sbin
if command -v rc-status >/dev/null || command -v chkconfig >/dev/null && [ ! -d /run/systemd/system ]; then
  echo "only the services of systemd and of Debian's init scripts can be listed" >&2; exit 1
fi
if command -v service >/dev/null && ! command -v chkconfig >/dev/null; then
  service --status-all 2>&1 </dev/null | sed 's/^/script /'
fi
[ -d /run/systemd/system ] || exit 0
loaded=$(systemctl list-units --type=service --all --plain --no-legend --full) || exit
files=$(systemctl list-unit-files --type=service --all --no-legend --full) || exit
printf '%s\n' "$loaded" | sed 's/^/unit /'
printf '%s\n' "$files" | sed 's/^/file /'
printf '%s\n' "$files" | sed '/@\./d; s/ .*//' | tr '\n' '\0' | xargs -0 systemctl show --property=ActiveState --]]

local TROUBLE = { ["not-found"] = true, masked = true, failed = true }

return fact {
  summary = "Ansible's `services`: each by name, with its `state`, `source` and, under systemd, `status`.",
  volatile = true,
  fickle = true,
  command = function()
    return sh(LIST)
  end,
  parse = function(out)
    local services, text = {}, "\n" .. out.stdout
    for mark, name in text:gmatch("\nscript +%[ ([+-]) %] +(%S+)") do
      services[name] = { name = name, source = "sysv", state = mark == "+" and "running" or "stopped" }
    end
    for name, load, active, sub in text:gmatch("\nunit +(%S+) +(%S+) +(%S+) +(%S+)") do
      local state, status = sub == "running" and "running" or "stopped", TROUBLE[load] and load or active
      services[name] = { name = name, source = "systemd", state = state, status = status }
    end
    local next_state = text:gmatch("\nActiveState=(%S+)")
    for name, status in text:gmatch("\nfile (%S+) +(%S+)") do
      local state = not name:find("@%.") and next_state() or "unknown"
      local service = services[name] or { name = name, source = "systemd", state = state }
      services[name], service.status = service, TROUBLE[service.status] and service.status or status
    end
    return services
  end,
}
