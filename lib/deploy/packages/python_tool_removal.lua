--- The removal, for an `owned` block, of a tool that pipx or uv keeps.
---@param name string The operation that keeps it.
---@param subject string Its argument that lists the tools.
---@param installed fun(global: boolean): Fact
---@return Operation
return function(name, subject, installed)
  return operation {
    summary = "A Python tool, with its environment. It stays if another's file has taken its program's place.",
    args = { tool = { "string", required = true }, global = { "boolean" }, folder = { "path" } },
    observe = function(args, seen)
      local is_gone = args.folder and not (seen.folder and seen.folder.type)
      return { folder = args.folder and fs.lookup(args.folder), tools = not is_gone and installed(args.global) or nil }
    end,
    steps = function(args, seen)
      local old = seen.tools and seen.tools[args.tool]
      if seen.tools and args.folder and (old or {}).folder ~= args.folder then
        return nil, ("it is in %s, where its installer does not look with the block's `_env`"):format(args.folder)
      end
      for path, state in pairs(old and old.programs or {}) do
        if state == "foreign" then
          return nil, path .. " is another's file now"
        end
      end
      return old and step(name, { [subject] = args.tool, global = args.global, present = false })
    end,
  }
end
