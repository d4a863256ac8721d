-- A rule's arguments, and the words of iptables that they make.
local words_of = require "deploy.commands.words"

local words = {}

local NEGATABLE = {
  { "protocol", "-p", 'Such as "tcp".' },
  { "source", "-s", "An address or a network." },
  { "destination", "-d", "An address or a network." },
  { "in_interface", "-i", "The interface that a packet came in on." },
  { "out_interface", "-o", "The interface that it leaves by." },
}
local PORTS = { { "source_port", "--sport" }, { "destination_port", "--dport" } }
local OF_TARGETS = {
  { "to_destination", "--to-destination", "DNAT" },
  { "to_source", "--to-source", "SNAT" },
  { "to_ports", "--to-ports", "REDIRECT or MASQUERADE" },
  { "log_prefix", "--log-prefix", "LOG" },
}

--- The arguments that describe a rule, with an operation's `own`.
---@param own table<string, Argument>
---@return table<string, Argument>
function words.args(own)
  for _, match in ipairs(NEGATABLE) do
    own[match[1]] = { "string", doc = match[3] }
    own["not_" .. match[1]] = { "string", doc = ("The opposite of `%s`."):format(match[1]) }
  end
  for _, port in ipairs(PORTS) do
    own[port[1]] = { "list", doc = 'A port, a range such as "80:90", or a list of them. It needs `protocol`.' }
  end
  for _, option in ipairs(OF_TARGETS) do
    own[option[1]] = { "string|integer", doc = ("`%s`, for %s."):format(option[2], option[3]) }
  end
  own.jump = { "string", required = true, doc = 'A target such as "ACCEPT", or a chain.' }
  own.comment = { "string", doc = "A comment, which is part of the rule." }
  own.extras = { "string|list", doc = "Further arguments: a list, or text that is split at spaces outside quotes." }
  return own
end

---@param args table
---@return string[]
function words.of(args)
  local all = {}
  local function add(...)
    for _, word in ipairs { ... } do
      all[#all + 1] = tostring(word)
    end
  end
  for _, match in ipairs(NEGATABLE) do
    if args[match[1]] then
      add(match[2], args[match[1]])
    end
    if args["not_" .. match[1]] then
      add("!", match[2], args["not_" .. match[1]])
    end
  end
  for _, port in ipairs(PORTS) do
    local ports = args[port[1]] and table.concat(args[port[1]], ",")
    if ports and not args.protocol then
      refuse(("`%s` needs `protocol`"):format(port[1]))
    elseif ports and ports:find(",") then
      add("-m", "multiport", port[2] .. "s", ports)
    elseif ports then
      add(port[2], ports)
    end
  end
  -- The target comes before `extras`, which may hold its options.
  add("-j", args.jump)
  for _, option in ipairs(OF_TARGETS) do
    if args[option[1]] then
      add(option[2], args[option[1]])
    end
  end
  add(table.unpack(words_of(args.extras, "extras")))
  if args.comment then
    add("-m", "comment", "--comment", args.comment)
  end
  return all
end

return words
