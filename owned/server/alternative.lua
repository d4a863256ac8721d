return operation {
  summary = "A choice of an alternative. It stays if it has gained followers, as a package gives it.",
  args = { alternative = { "string", required = true }, path = { "path", required = true } },
  observe = function(args)
    return { group = facts.server.alternative(args.alternative) }
  end,
  steps = function(args, seen)
    local choice = seen.group and seen.group.choices[args.path]
    if choice and choice.followers[1] then
      return nil, "it has further links, which the block did not give it"
    end
    return step("server.alternative", { alternative = args.alternative, path = args.path, present = false })
  end,
}
