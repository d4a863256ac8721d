return operation {
  summary = "The selection of an alternative, which then goes by the priorities again. Another's selection stays.",
  args = { alternative = { "string", required = true }, path = { "path", required = true }, pending = { "table" } },
  observe = function(args, seen)
    local current = seen.group and seen.group.current
    return {
      group = facts.server.alternative(args.alternative),
      program = type(current) == "string" and fs.lookup(current, { follow = true }) or nil,
    }
  end,
  steps = function(args, seen)
    local group = seen.group
    if not group or group.auto then
      return nil
    elseif group.current ~= args.path and group.current ~= (args.pending or {}).path then
      return nil, "another path has been selected since"
    elseif not (group.choices[group.current] and seen.program.type) then
      -- The tool itself chooses anew once a selected program is gone.
      return nil
    end
    return step("server.alternative", { alternative = args.alternative, path = group.current, auto = true })
  end,
}
