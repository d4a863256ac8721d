local ports = require "deploy.network.ports"
local selinux = require "deploy.tools.selinux"

---@param text string
---@return table[]
local function entries(text)
  local found = json.list {}
  for se_type, protocol, ranges in text:gmatch("(%S+) +(%l+) +(%d[^\n]*)") do
    for range in ranges:gmatch("[%d-]+") do
      local first, last = ports.range(range)
      found[#found + 1] = { se_type = se_type, protocol = protocol, first = first, last = last }
    end
  end
  return found
end

return fact {
  summary = "The types of ports in SELinux's policy: `all` entries, and those of them that were `added` on this host.",
  details = "Each has `se_type`, `protocol`, and the `first` and `last` port.",
  returns = "{ all: table[], added: table[] }",
  success_codes = {},
  command = function()
    return selinux.read "semanage port -l -n && echo '#' && semanage port -l -C -n"
  end,
  parse = function(out)
    local all, added = selinux.output(out):match("^(.-)#\n(.*)$")
    return { all = entries(all), added = entries(added) }
  end,
}
