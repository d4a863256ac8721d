local chains = require "operations.iptables._chains"
local may_admit_login = require "operations.iptables._login"

return operation {
  summary = "A rule of iptables. It stays if the login may come in by it.",
  args = chains.args { words = { "list", required = true }, listed = { "string", required = true } },
  observe = function(args)
    return {
      chains = facts.iptables.chains(args.table, args.version),
      rule = facts.iptables.rule(args.chain, args.words, args.table, args.version),
      login = facts.server.login_connection(),
    }
  end,
  steps = function(args, seen)
    if not seen.rule.present then
      return nil
    elseif (seen.rule.listed[1] or args.listed) ~= args.listed then
      -- Its id has then changed too, so the script may still declare it.
      return nil, "iptables now describes it otherwise"
    elseif seen.login and may_admit_login(args, seen.chains, seen.login) then
      return nil, "this login may come in by it"
    end
    local call = { chain = args.chain, table = args.table, version = args.version, present = false, extras = {} }
    for index, word in ipairs(args.words) do
      if not call.jump and args.words[index - 1] == "-j" then
        call.jump = word
      elseif call.jump or word ~= "-j" then
        table.insert(call.extras, word)
      end
    end
    return step("iptables.rule", call)
  end,
}
