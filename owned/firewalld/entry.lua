local access = require "deploy.firewalld.access"
local entries = require "deploy.firewalld.entries"

--- Each configuration that has the entry, as it would be without it.
---@param args table
---@param seen table
---@return table<string, FirewalldConfiguration>
local function without(args, seen)
  return select(2, entries.plan(args.option, merge(args, { present = false }), seen))
end

return operation {
  summary = "A service, port, source, interface or rich rule of a firewalld zone, or its masquerading.",
  args = {
    option = { "string", required = true },
    value = { "string" },
    zone = { "string", required = true },
    permanent = { "boolean", required = true },
    runtime = { "boolean", required = true },
  },
  observe = function(args, seen)
    local observed = { program = facts.server.which("firewall-offline-cmd") }
    if seen.program then
      observed.permanent, observed.runtime = facts.firewalld.permanent(), facts.firewalld.runtime()
    end
    access.observe(observed, seen, seen.permanent and without(args, seen) or {})
    return observed
  end,
  steps = function(args, seen)
    if not seen.program or not next(without(args, seen)) then
      return nil
    elseif access.is_at_risk(seen, without(args, seen)) then
      return nil, "this login may need it"
    end
    local given = { zone = args.zone, permanent = args.permanent, runtime = args.runtime, present = false }
    given[args.option == "rich-rule" and "rule" or args.option] = args.value
    return step("firewalld." .. args.option:gsub("-", "_"), given)
  end,
}
