-- Calling iptables or ip6tables on one table.
local tool = {}

--- It waits for the lock that another iptables may hold.
---@param version integer
---@param table_name string
---@param ... string
---@return Command
function tool.command(version, table_name, ...)
  return { version == 6 and "ip6tables" or "iptables", "-w", "-t", table_name, ... }
end

local COMMENT = [[(-m comment --comment ("([^"\\]|\\.)*"|\S+) ?)?]]
local CATCH_ALL = "^" .. COMMENT .. [[-j (ACCEPT|DROP|RETURN|REJECT)( --reject-with \S+)? ?]] .. COMMENT .. "$"

--- Whether no packet gets past the rule.
---@param rule string
---@return boolean
function tool.ends_all(rule)
  return regex.test(CATCH_ALL, rule)
end

-- Some releases list these by name in one form, and by number in the other.
local PROTOCOLS =
  { all = 0, icmp = 1, tcp = 6, udp = 17, gre = 47, esp = 50, ah = 51, ["ipv6-icmp"] = 58, icmpv6 = 58, sctp = 132 }
local LABELS = { opt = true, ["--"] = true, ["in"] = true, out = true }

--- One spelling for a rule as `-v -C` prints it and as `-n -v -L` does, after its counters.
---@param line string
---@return string
function tool.listed(line)
  local words = {}
  for word in line:gsub("%-> ", ""):gmatch("%S+") do
    words[#words + 1] = not LABELS[word] and (#words == 1 and word:gsub("[^!]+", PROTOCOLS) or word) or nil
  end
  return table.concat(words, " ")
end

--- The same for each line that `-v -C` prints.
---@param text string
---@return string[]
function tool.all_listed(text)
  local listed = json.list {}
  for line in text:gmatch("[^\n]+") do
    listed[#listed + 1] = tool.listed(line)
  end
  return listed
end

return tool
