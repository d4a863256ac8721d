local shared = require "operations.ufw._change"

return operation {
  summary = "Load ufw's files again, if it is enabled.",
  details = "It runs every time, so it suits a handler for `before.rules`. If the kernel refuses the rules, the old "
    .. "ones are put back.",
  example = [[ufw.reload {}]],
  prepare = function(args)
    args.is_guarded = is_guarded()
  end,
  observe = shared.observe,
  plan = function(args, seen)
    shared.require_ufw(seen)
    if not seen.state.enabled then
      return nil, "ufw is disabled"
    end
    local after = { state = seen.state, rules = seen.rules, drift = {} }
    return change.run(shared.by_calls(args, seen, { shared.RELOAD }, after, { target = "reload ufw" }))
  end,
}
