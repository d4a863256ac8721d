local nft = require "deploy.tools.nft"

--- Without its other rules a host lets more in, and never less.
---@param found NftTable
---@param port integer
---@return boolean
local function redirects_to(found, port)
  for _, line in ipairs(found.lines) do
    if regex.test(([[\b(redirect|dnat)\b.*\b%d\b]]):format(port), line) then
      return true
    end
  end
  return false
end

return operation {
  summary = "A table of nftables with its file and unit. It stays if it has changed, or leads the login to its port.",
  args = {
    family = { "string", required = true },
    table = { "string", required = true },
    digest = { "string" },
  },
  observe = function(args)
    return { live = facts.nftables.table(args.family, args.table), login = facts.server.login_connection() }
  end,
  steps = function(args, seen)
    if seen.live and args.digest and nft.digest(seen.live) ~= args.digest then
      return nil, "its rules have changed since"
    elseif seen.live and seen.login and redirects_to(seen.live, seen.login.port) then
      return nil, "this login may come in by it"
    end
    return step("nftables.table", { family = args.family, table = args.table, present = false })
  end,
}
