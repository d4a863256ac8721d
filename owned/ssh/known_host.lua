local known_hosts = require "deploy.keys.known_hosts"
local removal = require "deploy.files.removal"

return removal {
  summary = "A key of a host in a `known_hosts` file. It stays if its line now names other hosts, or is there twice.",
  args = { entry = { "string", required = true }, key = { "string", required = true }, marker = { "string" } },
  edit = function(text, args)
    local own
    for _, entry in ipairs(known_hosts.find(text, args)) do
      if entry.key == args.key and (own or entry.names:find(",")) then
        return nil, "someone else has added to it"
      end
      own = own or entry.key == args.key
    end
    return known_hosts.edit(text, merge(args, { present = false, keys = { args.key }, wanted = { [args.key] = true } }))
  end,
}
