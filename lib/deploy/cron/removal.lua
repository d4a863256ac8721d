-- The removal of lines from a crontab or a file in /etc/cron.d, for a definition in `owned/`.
local tables = require "deploy.cron.tables"

--- `definition.remove(lines, args, is_own)` takes its lines out and gives them, or nil and why they stay. `is_own`
--- tells whether a text is the one that the call left. The arguments `user`, `path`, `digest` and `pending` are added.
---@param definition table
---@return Operation
return function(definition)
  local remove = definition.remove
  definition.remove, definition.observe = nil, tables.observe
  definition.args = merge(definition.args, {
    user = { "string" },
    path = { "path" },
    digest = { "string", required = true },
    pending = { "table" },
  })
  definition.plan = function(args, seen)
    if args.path and seen.at.target.type ~= "file" then
      return nil
    end
    local lines, lack = tables.read(args, seen)
    if not lines then
      return nil, lack
    end
    local removed, reason = remove(lines, args, function(text)
      return hash.sha256(text) == args.digest or hash.sha256(text) == (args.pending or {}).digest
    end)
    return removed and tables.of(args).write(args, seen, lines, { target = "crontab", before = removed }), reason
  end
  return operation(definition)
end
