local ufw = require "deploy.tools.ufw"

-- ufw passes over hidden files and what package managers and editors leave behind.
local PROBE = [[for file in "$1"/*; do
  case $file in *.dpkg-old | *.dpkg-new | *.dpkg-dist | *.rpmnew | *.rpmsave | *~) continue ;; esac
  [ ! -f "$file" ] || { cat "$file" && echo; } || exit
done]]

local FOLDER = "/etc/ufw/applications.d"

return fact {
  summary = "ufw's application profiles by name, each as a list of `{ port, proto }`.",
  example = [[host:get(facts.ufw.apps()).OpenSSH]],
  paths = { FOLDER },
  command = function()
    return sh(PROBE, FOLDER)
  end,
  parse = function(out)
    local apps, name = {}, nil
    for line in out.stdout:gmatch("[^\r\n]+") do
      name = line:match("^%[(.+)%]") or name
      local ports = line:lower():match("^ports%s*[=:](.*)")
      if name and ports then
        apps[name] = json.list {}
        for port, proto in ports:gmatch("([%d,:]+)/?(%a*)") do
          table.insert(apps[name], { port = ufw.sorted(port), proto = proto ~= "" and proto or "any" })
        end
      end
    end
    return apps
  end,
}
