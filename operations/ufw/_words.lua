-- From the arguments of `ufw.rule` to rules, and from a rule to the words that ufw takes.
local ip = require "deploy.network.ip"
local ufw = require "deploy.tools.ufw"

local words = {}

local WITH_PORTS = { any = true, tcp = true, udp = true }
local IPV4_ONLY = { ipv6 = true, igmp = true }
local ANYWHERE = { [4] = "0.0.0.0/0", [6] = "::/0" }

---@param name string
---@param given (string|number)[]?
---@param proto string
---@return string
local function check_ports(name, given, proto)
  local text = table.concat(given or { "any" }, ",")
  if text ~= "any" and not WITH_PORTS[proto] then
    refuse(("%s has no ports, so leave `%s` out"):format(proto, name))
  elseif text == "any" or name == "port" and text:find("^%a[%w_-]*$") then
    return text
  end
  for part in (text .. ","):gmatch("([^,]*),") do
    local low, high = tonumber(part:match("^%d+") or "") or 0, tonumber(part:match(":(%d+)$") or "")
    if not regex.test([[\A\d+(:\d+)?\z]], part) or low < 1 or (high or low) > 65535 or high and high <= low then
      local advice = 'give a number from 1 to 65535, a range such as "80:90", or a list, and the protocol as `proto`'
      refuse(("%q in `%s` is not a port; %s"):format(part, name, advice))
    end
  end
  local _, separators = text:gsub("[,:]", "")
  if separators > 14 then
    refuse(("`%s` takes at most 15 ports, and a range counts as two; split the rule"):format(name))
  elseif separators > 0 and proto == "any" then
    refuse(('several ports in `%s` need `proto = "tcp"` or "udp"'):format(name))
  end
  return ufw.sorted(text)
end

--- Gives `from` and `to` one spelling, and sets `args.version` if the rule is for one IP version only.
---@param args table
local function check_addresses(args)
  args.version = IPV4_ONLY[args.proto] and 4 or nil
  for _, name in ipairs { "from", "to" } do
    if args[name] ~= "any" then
      local network = ip.network(args[name])
        or refuse(("%q in `%s` is not an IP address or a network such as 10.0.0.0/8"):format(args[name], name))
      if (args.version or network.version) ~= network.version then
        refuse("`from`, `to` and `proto` must be of one IP version")
      end
      local suffix = network.prefix < #network.bytes * 8 and "/" .. network.prefix or ""
      args[name], args.version = network.prefix == 0 and "any" or ip.text(network.bytes) .. suffix, network.version
    end
  end
end

--- ufw looks for its keywords and options in every word, a comment too.
---@param comment string
local function check_comment(comment)
  if comment:find("['%c]") or not utf8.len(comment) then
    refuse("ufw takes no apostrophe, line break or text that is not UTF-8 in a `comment`")
  elseif regex.test([[\A(in|out|log|log-all|delete)\z|\A--(root|data)dir=]], comment) then
    refuse(("ufw would not take %q for a comment; word it otherwise"):format(comment))
  end
end

--- Checks the arguments of `ufw.rule`, and gives each one spelling.
---@param args table
function words.check(args)
  local names_ports = args.port or args.from_port or args.app
  if args.app and (args.port or args.from_port or args.proto ~= "any") then
    refuse("a profile has its own ports and protocols, so `app` goes without `port`, `from_port` and `proto`")
  elseif
    WITH_PORTS[args.proto] and not (names_ports or args.from or args.to or args.interface or args.out_interface)
  then
    -- A port that is nil by mistake would open them all.
    refuse('this rule would match every port; give `port`, `app` or `from`, or write `from = "any"` to mean that')
  end
  if args.out_interface and args.direction ~= "routed" then
    refuse('`out_interface` is for `direction = "routed"`; any other rule has only `interface`')
  elseif args.insert and args.insert < 1 then
    refuse("`insert` counts from 1")
  end
  for _, name in ipairs { "interface", "out_interface" } do
    if args[name] and not regex.test([[\A[\w.+@-]{1,15}\z]], args[name]) then
      refuse(("%q in `%s` is not the name of an interface"):format(args[name], name))
    end
  end
  args.from, args.to = args.from or "any", args.to or "any"
  args.port = check_ports("port", args.port --[[@as table?]], args.proto)
  args.from_port = check_ports("from_port", args.from_port --[[@as table?]], args.proto)
  args.service = args.port ~= "any" and args.port:match("^%a.*") or nil
  check_addresses(args)
  check_comment(args.comment or "")
end

--- The port of a name in /etc/services. As in ufw, it is for both protocols if it is listed for both.
---@param args table
---@param services string
---@return { port: string, proto: string }?
local function service_port(args, services)
  local ports = {}
  for name, port, proto, aliases in ("\n" .. services):gmatch("\n([^%s#]+)[ \t]+(%d+)/(%a+)([^\n#]*)") do
    local names = (" %s %s "):format(name, aliases):gsub("%s", " ")
    ports[proto] = ports[proto] or names:find(" " .. args.service .. " ", 1, true) and port
  end
  local proto = args.proto ~= "any" and args.proto or not ports.udp and "tcp" or not ports.tcp and "udp" or "any"
  local port = ports[proto == "any" and "tcp" or proto]
  return port and { proto = proto, port = port }
end

--- The profile's name as ufw spells it, since it takes any case, and its entries.
---@param args table
---@param apps table<string, table[]>
---@return string
---@return table[]?
local function profile(args, apps)
  for name, entries in pairs(apps) do
    if name == args.app or not apps[args.app] and name:lower() == args.app:lower() then
      return name, entries
    end
  end
  return args.app
end

--- The rules that a call stands for in one IP version: one, or one for each entry of its profile.
---@param args table
---@param seen table
---@param version 4|6
---@return UfwRule[]
---@return string? problem Why the host cannot tell their ports.
function words.rules(args, seen, version)
  local as_given, rules = { { port = args.port, proto = args.proto } }, {}
  local app, entries, problem
  if args.app then
    app, entries = profile(args, seen.apps)
    problem = not entries and ("ufw has no profile %q; `ufw app list` names those that it has"):format(app) or nil
  elseif args.service then
    local entry = service_port(args, seen.services.content or "")
    entries = entry and { entry }
    problem = not entry and ("/etc/services has no %s; give its number"):format(args.service) or nil
  end
  for index, entry in ipairs(entries or as_given) do
    local rule = merge(entry, { version = version, app = app or false, from_app = false })
    for field in ("action direction from from_port to interface out_interface"):gmatch("%S+") do
      rule[field] = args[field] or false
    end
    rule.log, rule.comment =
      args.log == true and "new" or args.log or false, args.comment ~= "" and args.comment or false
    rules[index] = rule
  end
  return rules, problem
end

--- With `is_for_both` the words stand for the rule in both IP versions.
---@param rule UfwRule
---@param verb string[] Such as `{ "delete" }`.
---@param is_for_both boolean?
---@return string[]
function words.of(rule, verb, is_for_both)
  local all = { rule.direction == "routed" and "route" or nil }
  ---@param is_given any
  ---@param ... string|false
  local function add(is_given, ...)
    table.move({ ... }, 1, is_given and select("#", ...) or 0, #all + 1, all)
  end
  local anywhere = is_for_both and "any" or ANYWHERE[rule.version]
  add(true, table.unpack(verb))
  add(true, rule.action)
  add(rule.direction == "out" or rule.interface, rule.direction == "out" and "out" or "in")
  add(rule.interface, "on", rule.interface)
  add(rule.out_interface, "out", "on", rule.out_interface)
  add(rule.log, rule.log == "all" and "log-all" or "log")
  add(rule.proto ~= "any" and not rule.app, "proto", rule.proto)
  add(true, "from", rule.from == "any" and anywhere or rule.from)
  add(rule.from_port ~= "any", "port", rule.from_port)
  add(true, "to", rule.to == "any" and anywhere or rule.to)
  add(rule.app or rule.port ~= "any", rule.app and "app" or "port", rule.app or rule.port)
  add(rule.comment and verb[1] ~= "delete", "comment", rule.comment)
  return all
end

---@param value string|(string|number)[]|false|nil
---@return string?
local function restriction(value)
  local text = type(value) == "table" and table.concat(value, ",") or value --[[@as string?]]
  return text ~= "any" and text or nil
end

--- A rule, or the arguments of a call, as people read it. The source comes last, since `owned` tells rules for one
--- port apart by the last word.
---@param rule table
---@return string
function words.text(rule)
  local port, proto = restriction(rule.port), restriction(rule.proto)
  local all = { rule.action or "allow" }
  for _, part in ipairs {
    { "", rule.direction ~= "in" and rule.direction },
    { "", rule.app or port and proto and port .. "/" .. proto or port or proto },
    { "on ", rule.interface },
    { "out on ", rule.out_interface },
    { "to ", restriction(rule.to) },
    { "from port ", restriction(rule.from_port) },
    { "from ", restriction(rule.from) },
  } do
    all[#all + 1] = part[2] and part[1] .. part[2] or nil
  end
  return table.concat(all, " ") .. (all[2] and "" or " everything")
end

--- The arguments with which `ufw.rule` names the rule, in its IP version alone.
---@param rule UfwRule
---@return table
function words.args_of(rule)
  local args = { action = rule.action, direction = rule.direction, to = rule.to, app = rule.app or nil }
  args.from = rule.from == "any" and ANYWHERE[rule.version] or rule.from
  args.interface, args.out_interface = rule.interface or nil, rule.out_interface or nil
  if not rule.app then
    args.proto, args.port, args.from_port = rule.proto, rule.port, rule.from_port
  end
  return args
end

return words
