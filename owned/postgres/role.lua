local logins = require "deploy.databases.logins"
local server = require "deploy.databases.postgres_server"

return logins.removal(server, {
  summary = "A role. It stays if it is the login's, owns anything, or has members.",
  args = { role = { "string", required = true } },
  observe = function(args, seen)
    return server.observe(args, seen, { server = facts.postgres.server(args.connection) })
  end,
  steps = function(args, seen)
    local state = seen.server
    if not state.roles[args.role] then
      return nil
    elseif args.role == state.user then
      return nil, "it is the role that is logged in"
    end
    local owned = server.possessions(args.role, state)
    if owned[1] then
      return nil, "it owns " .. table.concat(owned, ", ")
    end
    for name, role in pairs(state.roles) do
      for _, membership in ipairs(role.memberships) do
        -- From PostgreSQL 16, whoever creates a role becomes a member that can only administer it.
        if membership.role == args.role and (membership.inherit ~= false or membership.set) then
          return nil, name .. " is a member of it"
        end
      end
    end
    return step("postgres.role", merge(args.login_arguments, { role = args.role, present = false }))
  end,
})
