local grant = require "deploy.databases.postgres_grant"
local logins = require "deploy.databases.logins"
local objects = require "deploy.databases.postgres_objects"
local server = require "deploy.databases.postgres_server"

return logins.removal(server, {
  summary = "One privilege on one object, or its grant option. It stays if it is the login's or the owner's.",
  args = {
    role = { "string", required = true },
    database = { "string", required = true },
    on = { "string", required = true },
    object = { "string", required = true },
    privilege = { "string", required = true },
    is_option = { "boolean", required = true },
  },
  observe = function(args, seen)
    local found = facts.postgres.grants(args.database, args.on, args.connection)
    return server.observe(args, seen, { server = facts.postgres.server(args.connection), found = found })
  end,
  plan = function(args, seen)
    local object = seen.found and seen.found[args.object]
    local call = merge(args, { named = objects.parse(args.on, args.database) })
    local revoke = object
      and grant.change(call, { [args.object] = object }, function(_, held)
        local after = merge(held)
        after[args.privilege] = args.is_option and held[args.privilege] and "granted" or nil
        return after
      end)
    if revoke and args.role == seen.server.user then
      return nil, "the login may need it"
    elseif revoke and args.role == object.owner then
      return nil, args.role .. " owns that"
    end
    return revoke or nil
  end,
})
