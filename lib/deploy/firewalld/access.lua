-- Whether firewalld would let this login in again. Policies and direct rules are not looked at.
local for_login = require "deploy.network.for_login"
local ip = require "deploy.network.ip"
local port_ranges = require "deploy.firewalld.port_ranges"
local rich_rule = require "deploy.firewalld.rich_rule"

local access = {}

-- Answers are ordered, so that `math.min` is "and" and `math.max` is "or".
local NO, MAYBE, YES = 0, 1, 2

---@param address string? Nil for a MAC address or an ipset.
---@param own string
---@return integer
local function covers(address, own)
  return not (address and ip.network(address)) and MAYBE or ip.contains(address or "", own) and YES or NO
end

local sources_for = for_login(function(source, login)
  return covers(source, login.client) ~= NO
end)

local interfaces_for = for_login(function(interface, login)
  return not login.interface or interface == login.interface or interface:find("%+$") ~= nil
end)

--- The names of the zones that may take the login's packets.
---@param configuration FirewalldConfiguration
---@param login table
---@return string[]
local function zones_of(configuration, login)
  local names, by_interface, is_sure = {}, { configuration.default_zone }, false
  for name, zone in pairs(configuration.zones) do
    for _, source in ipairs(sources_for(zone.sources, login)) do
      names[#names + 1], is_sure = name, is_sure or covers(source, login.client) == YES
    end
    for _, interface in ipairs(interfaces_for(zone.interfaces, login)) do
      if interface == login.interface then
        by_interface = { name }
      else
        by_interface[#by_interface + 1] = name
      end
    end
  end
  table.move(by_interface, 1, is_sure and 0 or #by_interface, #names + 1, names)
  table.sort(names)
  return names
end

---@param listed string[]
---@param login table
---@return integer
local function has_port(listed, login)
  local by_name = regex.test("(^| )[^0-9 ][^ ]*/tcp", table.concat(listed, " "))
  return port_ranges.overlap(listed, login.port .. "/tcp") and YES or by_name and MAYBE or NO
end

---@param name string
---@param seen table
---@param view string Whose definition counts.
---@return integer
local function service_admits(name, seen, view)
  local found = seen["service " .. name]
  local definition = found and (found[view] or found.permanent)
  if not definition then
    return MAYBE
  end
  local has_more = (definition.includes or {})[1] or definition.source_ports[1] or definition.protocols[1]
  local answer = math.max(has_port(definition.ports, seen.login), has_more and MAYBE or NO)
  return math.min(answer, definition.destination[1] and MAYBE or YES)
end

--- Whether a rich rule is about the login.
---@param rule table<string, table<string, string>>
---@param seen table
---@param view string
---@return integer
local function matches(rule, seen, view)
  local login, answer = seen.login, YES
  local family = "ipv" .. login.version
  if (rule.rule.family or family) ~= family or rule["icmp-type"] then
    return NO
  elseif rule.port then
    answer = has_port({ ("%s/%s"):format(rule.port.port, rule.port.protocol) }, login)
  elseif rule.service then
    answer = service_admits(rule.service.name, seen, view)
  elseif rule.protocol or rule["source-port"] then
    answer = MAYBE
  end
  for element, own in pairs { source = login.client, destination = login.address } do
    local covered = rule[element] and covers(rule[element].address, own) or YES
    answer = math.min(answer, rule[element] and rule[element].invert and YES - covered or covered)
  end
  return answer
end

-- Those that may decide about the login. No service is known here, so any may be the login's.
local rich_rules_for = for_login(function(text, login)
  local rule = rich_rule.parse(text)
  return (rule.accept or rule.drop or rule.reject) ~= nil and matches(rule, { login = login }, "permanent") ~= NO
end)

--- What in a zone may decide about the login, in the order in which a packet meets it.
---@param zone FirewalldZone
---@param seen table
---@param view string
---@return { text: string, answer: integer, accepts: boolean, priority: number }[]
local function verdicts(zone, seen, view)
  local found = {}
  ---@param text string
  ---@param answer integer
  ---@param accepts boolean
  ---@param priority number
  local function add(text, answer, accepts, priority)
    -- Of one priority, the rules that deny come first.
    local verdict = { text = text, answer = answer, accepts = accepts, priority = priority + (accepts and 0.5 or 0) }
    found[#found + 1] = answer ~= NO and verdict or nil
  end
  add("port", has_port(port_ranges.near(zone.ports, seen.login.port .. "/tcp"), seen.login), true, 0)
  add("others", (zone.protocols[1] or zone.source_ports[1] or zone.forward_ports[1]) and MAYBE or NO, true, 0)
  for _, name in ipairs(zone.services) do
    add("service " .. name, service_admits(name, seen, view), true, 0)
  end
  for _, text in ipairs(rich_rules_for(zone.rich_rules, seen.login)) do
    local rule = rich_rule.parse(text)
    add(text, matches(rule, seen, view), rule.accept ~= nil, tonumber(rule.rule.priority) or 0)
  end
  add("target", YES, zone.target == "ACCEPT", math.huge)
  table.sort(found, function(left, right)
    return left.priority < right.priority or left.priority == right.priority and left.text < right.text
  end)
  return found
end

--- Whether a new login gets in, and a text that names all that may let it.
---@param configuration FirewalldConfiguration
---@param seen table
---@param view string
---@return integer
---@return string
local function admits(configuration, seen, view)
  if not seen.login or seen.login.interface == "lo" then
    return YES, ""
  end
  local outcomes, ways = {}, {}
  for _, name in ipairs(zones_of(configuration, seen.login)) do
    for _, verdict in ipairs(verdicts(configuration.zones[name], seen, view)) do
      outcomes[verdict.accepts] = true
      ways[#ways + 1] = verdict.accepts and name .. " " .. verdict.text or nil
      if verdict.answer == YES then
        break
      end
    end
  end
  return not outcomes[true] and NO or outcomes[false] and MAYBE or YES, table.concat(ways, "\n")
end

--- Adds to `observed` what is needed to judge a change.
---@param observed table
---@param seen table
---@param after table<string, FirewalldConfiguration?> What `runtime` or `permanent` would become.
function access.observe(observed, seen, after)
  for view, changed in pairs(after) do
    observed.login = facts.server.login_connection()
    for _, configuration in ipairs(seen.login and { seen[view], changed } or {}) do
      for _, name in ipairs(zones_of(configuration, seen.login)) do
        local services = { table.unpack(configuration.zones[name].services) }
        for _, text in ipairs(rich_rules_for(configuration.zones[name].rich_rules, seen.login)) do
          services[#services + 1] = (rich_rule.parse(text).service or {}).name
        end
        for _, service in ipairs(services) do
          observed["service " .. service] = facts.firewalld.service(service)
        end
      end
    end
  end
end

--- Refuses a change of the daemon after which the login surely could not be made again.
---@param seen table
---@param after FirewalldConfiguration?
---@param reloads boolean? The change also brings in the services' definitions.
function access.check(seen, after, reloads)
  local is_shut_out = after and admits(after, seen, reloads and "permanent" or "runtime") == NO
  if is_shut_out and admits(seen.runtime, seen, "runtime") ~= NO then
    local text = "firewalld would then shut out this login, which comes from %s to port %d; "
      .. "allow it first, as with firewalld.port { port = %d }, or make the change in `guarded`"
    refuse(text:format(seen.login.client, seen.login.port, seen.login.port))
  end
end

--- Whether a change takes away something that may let the login in, and leaves nothing that surely does.
---@param seen table
---@param after table<string, FirewalldConfiguration>
---@return boolean
function access.is_at_risk(seen, after)
  for view, changed in pairs(after) do
    local answer, ways = admits(changed, seen, view)
    if answer ~= YES and ways ~= select(2, admits(seen[view], seen, view)) then
      return true
    end
  end
  return false
end

return access
