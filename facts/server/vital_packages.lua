local rpm = require "deploy.tools.rpm"

-- Where /bin is a link into /usr, a manager knows only one spelling of a path.
local FILES = [[shell=$1; kernel=$(uname -r); set --
for file in "$shell" /bin/sh "/boot/vmlinuz-$kernel" "/lib/modules/$kernel/kernel" $(
  for name in sshd sshd.pam dropbear sudo doas su %s; do
    printf '%%s\n' /usr/sbin/$name /usr/bin/$name /sbin/$name /bin/$name
  done
); do
  [ -e "$file" ] || continue
  real=$(readlink -f "$file") || exit
  for file in "$file" "$real" "${real#/usr}"; do
    case " $* " in *" $file "*) ;; *) [ ! -e "$file" ] || set -- "$@" "$file" ;; esac
  done
done
]]

-- Each query fails for a file that no package has.
local EACH = [[for file; do owners=$(%s "$file" 2>/dev/null) || continue; echo $owners: "$file"; done]]

local QUERIES = {
  apt = FILES:format("apt-get") .. [[dpkg-query --search "$@" 2>/dev/null || test $? = 1]],
  apk = FILES:format("apk") .. EACH:format("apk info --quiet --no-network --who-owns"),
  dnf = FILES:format("dnf") .. EACH:format("rpm --qf '%{NAME}:%{ARCH} ' -qf"),
  zypper = FILES:format("zypper") .. EACH:format("rpm --qf '%{NAME}:%{ARCH} ' -qf"),
  pacman = FILES:format("pacman") .. EACH:format("pacman -Qqo"),
}

return fact {
  summary = "The packages without which the host may not be reached or managed, each with a file that it has.",
  details = "They have an SSH server, sudo, doas, su, the shell, the package manager or the running kernel.",
  returns = "table<string, string>",
  args = {
    require "deploy.packages.manager_argument",
    { "path", name = "shell", default = "/bin/sh", doc = "The login's shell." },
  },
  command = function(manager, shell)
    return sh(QUERIES[manager], shell or "/bin/sh")
  end,
  parse = function(out, manager)
    local files = {}
    for owners, file in out.stdout:gmatch("([^\n]*): (/[^\n]*)") do
      for name, arch in (owners:find("diversion ") and "" or owners):gmatch("([^%s,:]+):?([^%s,]*)") do
        name = manager == "apt" and name or rpm.name_of(name, arch)
        files[name] = files[name] or file
      end
    end
    return files
  end,
}
