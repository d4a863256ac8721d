local batch = require "deploy.commands.batch"
local rpm = require "deploy.tools.rpm"

local QUERY = [[for name; do
  echo "?"; rpm -q --qf 'installed %{NAME} %{ARCH} %{EVR}\n' --whatprovides -- "$name"
done; exit 0]]

return fact {
  summary = "The versions of the installed packages that provide a name or a file, by package.",
  returns = "table<string, string>",
  args = { { "string", name = "capability", required = true, doc = "Such as `webserver` or `/usr/bin/vi`." } },
  requires = "rpm",
  batch = true,
  command = batch(QUERY),
  parse = function(out)
    local values = {}
    for answer in out.stdout:gmatch("%?\n([^?]*)") do
      values[#values + 1] = rpm.versions(answer)
    end
    return values
  end,
}
