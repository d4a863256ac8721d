local logins = require "deploy.databases.logins"
local server = require "deploy.databases.postgres_server"

return logins.removal(server, {
  summary = "An extension. It stays if anything depends on it, or if it has tables.",
  args = { database = { "string", required = true }, extension = { "string", required = true } },
  observe = function(args, seen)
    return server.observe(args, seen, { contents = facts.postgres.contents(args.database, args.connection) })
  end,
  steps = function(args, seen)
    local extension = seen.contents and seen.contents.extensions[args.extension]
    if not extension then
      return nil
    elseif extension.dependents[1] then
      return nil, extension.dependents[1] .. " depends on it"
    elseif extension.tables[1] then
      return nil, ("its table %s may hold data"):format(extension.tables[1])
    end
    local own = { database = args.database, extension = args.extension, present = false }
    return step("postgres.extension", merge(args.login_arguments, own))
  end,
})
