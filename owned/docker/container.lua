local shared = require "deploy.containers.operations"

return operation {
  summary = "A container. Its volumes stay, and so does another container that has taken its name.",
  args = shared.args { container = { "string", required = true }, id = { "string" }, pending = { "table" } },
  observe = shared.observe_if_installed,
  plan = function(args, seen)
    local old = seen.containers and seen.containers[args.container]
    if not old then
      return nil
    elseif old.id ~= args.id and not (old.made_with and (args.pending or not args.id)) then
      return nil, "it has been made anew since"
    elseif old.settings.auto_remove and next(old.anonymous_volumes) then
      return nil, "it would take its anonymous volumes along"
    end
    return shared.remove_container(args, args.container)
  end,
}
