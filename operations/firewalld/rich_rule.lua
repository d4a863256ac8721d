local definition = require "operations.firewalld._definition"
local entries = require "deploy.firewalld.entries"
local entry = require "operations.firewalld._entry"
local rich_rule = require "deploy.firewalld.rich_rule"

local in_zone = entry.step "rich-rule"

return operation {
  summary = "Keep a rich rule in a firewalld zone, or not.",
  details = entry.DETAILS .. " The order of its parts and its quotes do not matter.",
  example = [[firewalld.rich_rule { rule = 'rule family=ipv4 source address=10.0.0.0/8 service name=ssh accept' }]],
  subject = "rule",
  args = entry.args { rule = { "string", required = true, doc = "The rule, in firewalld's rich language." } },
  prepare = function(args)
    entry.prepare(args, (args.rule:gsub("%s*[\t\r\n]%s*", " "):match("^ *(.-) *$")))
    if args.value:find("%c") or not shlex.split(args.value) then
      refuse("`rule` has a control character, or a quote that is not closed")
    elseif not args.value:find("^rule ") then
      refuse('a rich rule starts with "rule", as in "rule service name=http accept"')
    end
  end,
  observe = function(args, seen)
    local observed = entry.observe()
    local zone = seen.permanent and seen.permanent.zones[args.zone or seen.permanent.default_zone]
    if seen.permanent and not entries.is_held("rich-rule", zone, args.value) then
      observed.error = facts.firewalld.rule_error(args.value)
    end
    return observed
  end,
  owns = function(args, seen)
    return entry.resource("rich-rule", args, seen, args.rule)
  end,
  steps = function(args, seen)
    if seen.error then
      refuse("firewalld refuses the rule: " .. seen.error)
    end
    local service = args.present and (rich_rule.parse(args.value).service or {}).name
    local steps = { service and definition(service, args) or nil }
    steps[#steps + 1] = in_zone(args)
    return steps
  end,
}
