-- Whether the login may come in by a rule. What is not understood in a rule is taken to match.
local ip = require "deploy.network.ip"

local LONG = {
  ["--protocol"] = "-p",
  ["--source"] = "-s",
  ["--destination"] = "-d",
  ["--in-interface"] = "-i",
  ["--out-interface"] = "-o",
  ["--dports"] = "--dport",
  ["--sports"] = "--sport",
}
local NEVER_ADMIT = { DROP = true, REJECT = true, LOG = true, NFLOG = true, MASQUERADE = true, SNAT = true }

--- Nil if it is not known.
---@param option string
---@param given string
---@param value string|integer
---@return boolean?
local function has(option, given, value)
  if option == "-p" then
    return regex.test([[(?i)\A(tcp|6|all|0)\z]], given)
  elseif option == "-s" or option == "-d" then
    return ip.network(given) and ip.contains(given, tostring(value))
  elseif type(value) == "string" then
    return given == value or given:sub(-1) == "+" and value:sub(1, #given - 1) == given:sub(1, -2)
  elseif given:find("[^%d,:]") then
    return nil
  end
  for part in given:gmatch("[^,]+") do
    local low, colon, high = part:match("^(%d*)(:?)(%d*)")
    if (tonumber(low) or 0) <= value and value <= (tonumber(colon == "" and low or high) or 65535) then
      return true
    end
  end
  return false
end

---@param words string[]
---@param packet table
---@param chains table
---@return boolean
local function may_admit(words, packet, chains)
  local target
  for index, word in ipairs(words) do
    local option, given = LONG[word] or word, words[index + 1] or ""
    if packet[option] and has(option, given, packet[option]) == (words[index - 1] == "!") then
      return false
    end
    target = (word == "-j" or word == "-g") and given or target
  end
  for _, rule in ipairs(chains[target] and chains[target].rules or {}) do
    if may_admit(shlex.split(rule) or { "-j", "ACCEPT" }, packet, chains) then
      return true
    end
  end
  return target ~= nil and not chains[target] and not NEVER_ADMIT[target]
end

--- Whether packets of the built-in chain `from` can come to `chain`.
---@param chains table
---@param from string
---@param chain string
---@return boolean
local function leads_to(chains, from, chain)
  for _, rule in ipairs(from ~= chain and chains[from] and chains[from].rules or {}) do
    local target = (" " .. rule):match(" %-[jg] (%S+)")
    if chains[target] and leads_to(chains, target, chain) then
      return true
    end
  end
  return from == chain
end

---@param args { chain: string, table: string, version: integer, words: string[] }
---@param chains table As `facts.iptables.chains` gives them.
---@param login table
---@return boolean
return function(args, chains, login)
  local inward = { ["-p"] = "tcp", ["-i"] = login.interface, ["-s"] = login.client, ["-d"] = login.address }
  local outward = { ["-p"] = "tcp", ["-o"] = login.interface, ["-d"] = login.client, ["-s"] = login.address }
  inward["--sport"], inward["--dport"] = login.client_port, login.port
  outward["--dport"], outward["--sport"] = login.client_port, login.port
  -- Before a redirection the login had another port.
  local redirected = merge(inward, { ["--dport"] = false, ["-d"] = false })
  local is_redirected = regex.test(([[--to-\S+ \S*\b%d\b]]):format(login.port), table.concat(args.words, " "))
  local ways = { INPUT = inward, PREROUTING = is_redirected and redirected or inward, OUTPUT = outward }
  for builtin, packet in pairs(args.version == login.version and ways or {}) do
    if leads_to(chains, builtin, args.chain) and may_admit(args.words, packet, chains) then
      return true
    end
  end
  return false
end
