local isolated = require "deploy.network.isolated"
local ufw = require "deploy.tools.ufw"

-- Runs in an empty namespace. A file that does not load there, as one that names an ipset, is left out.
local FROM_FILES = [[program=$1 six=$2
{
  echo '*filter'
  for chain in logging-deny logging-allow; do echo ":ufw$six-$chain - [0:0]"; done
  for way in input output forward; do
    for chain in skip-to-policy user before-logging after-logging; do echo ":ufw$six-$chain-$way - [0:0]"; done
  done
  echo COMMIT
} | "$program-restore" -n || exit
for file in before after user; do
  "$program-restore" -n <"/etc/ufw/$file$six.rules" >/dev/null 2>&1 || echo "unloaded $file"
done
"$program" -w -S]]

local PROBE = ufw.IF_INSTALLED
  .. isolated
  .. [[for six in '' 6; do
  [ -z "$six" ] || ip6tables -w -S INPUT >/dev/null 2>&1 || continue
  echo "=live$six"
  "ip${six}tables" -w -S || exit
  grep -qiE "^ENABLED=.?yes" /etc/ufw/ufw.conf || continue
  echo "=files$six"
  isolated sh -c "$1" sh "ip${six}tables" "$six" || exit
done
echo =settings
grep -h '' /etc/default/ufw /etc/ufw/ufw.conf || exit
[ ! -x /etc/ufw/before.init ] && [ ! -x /etc/ufw/after.init ] || echo HOOKS=yes]]

---@class Listing
---@field chains table<string, string[]>
---@field policies table<string, string>
---@field unloaded table<string, boolean>

---@param text string
---@return table<string, Listing> listings
---@return table<string, string> settings
local function sections(text)
  local listings, listing = {}, {}
  for line in text:gmatch("[^\n]+") do
    local kind, name, rest = line:match("^(%S+) (%S+) ?(.*)$")
    if line:find("^=") then
      listing = { chains = {}, policies = {}, unloaded = {} }
      listings[line:sub(2)] = listing
    elseif kind == "-P" or kind == "-N" then
      listing.chains[name], listing.policies[name] = {}, rest
    elseif kind == "-A" then
      table.insert(listing.chains[name], rest)
    elseif kind == "unloaded" then
      listing.unloaded[name] = true
    end
  end
  return listings, ufw.settings(text:match("\n=settings\n(.*)"))
end

--- Whether `rules` has all of `wanted` in that order, whatever stands between them.
---@param rules string[]?
---@param wanted string[]
---@return boolean
local function has_in_order(rules, wanted)
  local count = 0
  for _, rule in ipairs(rules or {}) do
    count = count + (rule == wanted[count + 1] and 1 or 0)
  end
  return rules ~= nil and count == #wanted
end

--- Adds what ufw's start does besides loading its files: the policies, and the jumps that lead to its chains.
---@param files Listing
---@param prefix string
---@param settings table<string, string>
local function add_start(files, prefix, settings)
  for _, way in ipairs { "input", "output", "forward" } do
    local policy, jumps = (settings[("default_%s_policy"):format(way)] or ""):upper(), {}
    for stage in ufw.STAGES:gmatch("%S+") do
      jumps[#jumps + 1] = ("-j %s-%s-%s"):format(prefix, stage, way)
    end
    files.chains[way:upper()], files.policies[way:upper()] = jumps, policy == "REJECT" and "DROP" or policy
    local before = ("%s-before-%s"):format(prefix, way)
    files.chains[before] = files.chains[before] or {}
    table.insert(files.chains[before], ("-j %s-user-%s"):format(prefix, way))
    local reject = "-j REJECT --reject-with " .. (prefix == "ufw" and "icmp" or "icmp6") .. "-port-unreachable"
    files.chains[("%s-reject-%s"):format(prefix, way)] = { policy == "REJECT" and reject or nil }
    files.chains[("%s-skip-to-policy-%s"):format(prefix, way)] = { policy == "REJECT" and reject or "-j " .. policy }
    -- ufw adds to these in another order while it runs than it does from the file.
    files.chains[("%s-user-logging-%s"):format(prefix, way)] = nil
  end
end

---@param live Listing
---@param files Listing
---@param settings table<string, string>
---@return string[]
local function differing(live, files, settings)
  local names, is_partial = {}, settings.hooks or next(files.unloaded)
  for name, wanted in pairs(files.chains) do
    local is_builtin, is_users = name:find("^%u+$"), name:find("^ufw6?%-user%-")
    local may_have_more = is_builtin or is_partial and not is_users
    local is_right = has_in_order(live.chains[name], wanted)
      and (may_have_more or #live.chains[name] == #wanted)
      and (not is_builtin or live.policies[name] == files.policies[name])
      and not (is_users and files.unloaded.user)
    if not is_right and (name:find("^ufw6?%-") or name == "INPUT" or name == "OUTPUT" or name == "FORWARD") then
      names[#names + 1] = name
    end
  end
  table.sort(names)
  return names
end

return fact {
  summary = "A list of the ways in which the kernel's rules are not what ufw's files say. It is empty if they agree.",
  details = "`ufw status` says `active` even after the rules were flushed. This loads the files into an empty network "
    .. "namespace and compares the chains. Other programs' chains, and their rules in the built-in ones, do not count.",
  example = [[host:get(facts.ufw.drift())]],
  paths = { "/etc/ufw/before.rules", "/etc/ufw/before6.rules", table.unpack(ufw.FILES) },
  command = function()
    return sh(PROBE, FROM_FILES)
  end,
  parse = function(out)
    local drift = json.list {}
    if out.stdout == "" then
      return drift
    end
    local listings, settings = sections(out.stdout)
    for version, six in ipairs { "", "6" } do
      local live, files, label = listings["live" .. six], listings["files" .. six], version == 1 and "IPv4" or "IPv6"
      local is_loaded = live and live.chains["ufw" .. six .. "-user-input"]
      if not files or six == "6" and settings.ipv6 ~= "yes" then
        drift[#drift + 1] = is_loaded and ("the %s rules are loaded, and should not be"):format(label) or nil
      elseif not is_loaded then
        drift[#drift + 1] = ("the %s rules are not loaded"):format(label)
      else
        add_start(files, "ufw" .. six, settings)
        local names = differing(live, files, settings)
        local shown = table.concat(names, ", ", 1, math.min(#names, 3)) .. (#names > 3 and " and more" or "")
        drift[#drift + 1] = names[1] and ("the %s rules differ in %s"):format(label, shown)
      end
    end
    return drift
  end,
}
