-- A container sees its machine's kernel, whose modules it never had.
local PROBE = [[if [ -e /run/reboot-required ] || [ -e /var/run/reboot-required ] || [ -e /run/reboot-needed ]; then
  echo yes
elif [ -e /run/systemd/container ] || [ -e /run/.containerenv ] || [ -e /.dockerenv ]; then
  echo no
elif set -- /lib/modules/*/modules.dep* && [ -e "$1" ] && [ ! -d "/lib/modules/$(uname -r)" ]; then
  echo yes
elif command -v needs-restarting >/dev/null; then
  case $(needs-restarting -r 2>&1) in *"Reboot is required"*) echo yes;; *) echo no;; esac
else
  echo no
fi]]

return fact {
  summary = "Whether an upgrade has asked for a reboot.",
  details = "That is Debian's or SUSE's flag file, the running kernel's modules being gone, as on Alpine and Arch, "
    .. "or the word of `needs-restarting`.",
  example = [[if host:get(facts.server.reboot_required()) then server.reboot {} end]],
  paths = { "/run/reboot-required", "/run/reboot-needed", "/lib/modules", "/usr/lib/modules" },
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    return out.stdout == "yes\n"
  end,
}
