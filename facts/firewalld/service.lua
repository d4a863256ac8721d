local firewalld = require "deploy.tools.firewalld"

-- 101 is for a service that is not defined, and 252 for a daemon that is stopped.
local READ = [[describe() {
  text=$("$1" --info-service="$2" 2>&1) || case $? in 101 | 252) ;; *) echo "$text" >&2 && exit 1 ;; esac
  printf '%s\n' "$text"
}
describe firewall-offline-cmd "$1"
echo '#'
]] .. firewalld.UNLESS_NO_BUS .. [[describe firewall-cmd "$1"]]

---@param text string
---@return table<string, string[]>|false
local function definition(text)
  local fields = {}
  for name, value in text:gmatch("\n  ([%l-]+):([^\n]*)") do
    local words = json.list {}
    for word in value:gmatch("%S+") do
      words[#words + 1] = word
    end
    table.sort(words)
    fields[name:gsub("-", "_")] = words
  end
  return next(fields) ~= nil and fields
end

return fact {
  summary = "How a firewalld service is defined, in `permanent` and in `runtime`. Each is false where it is not.",
  details = "A definition has lists of text, such as `ports`, `protocols` and `includes`.",
  example = [[local ports = host:get(facts.firewalld.service("ssh")).permanent.ports]],
  returns = "{ permanent: table<string, string[]>|false, runtime: table<string, string[]>|false }",
  args = { { "string", name = "service", required = true, doc = "Its name." } },
  requires = "firewall-cmd",
  paths = function(service)
    return { ("%s/services/%s.xml"):format(firewalld.ETC, service) }
  end,
  command = function(service)
    return sh(READ, service)
  end,
  parse = function(out)
    local permanent, runtime = out.stdout:match("^(.-)#\n(.*)$")
    return { permanent = definition(permanent), runtime = definition(runtime) }
  end,
}
