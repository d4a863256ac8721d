return operation {
  summary = "A value of one of git's settings. It stays if it has been changed, and so do the key's other values.",
  args = {
    key = { "string", required = true },
    where = { "string", required = true, doc = "As `facts.git.config` takes it." },
    home = { "path", doc = "For a user's own setting." },
    digest = { "string", required = true },
    multi_value = { "boolean" },
    pending = { "table" },
  },
  observe = function(args, seen)
    return {
      git = facts.server.which "git",
      home = args.home and fs.lookup("~", { follow = true }),
      values = seen.git and facts.git.config(args.key, args.where, args.home),
    }
  end,
  steps = function(args, seen)
    if not seen.git then
      return nil, "git is no longer installed"
    elseif args.home and seen.home.path ~= args.home then
      return nil, "the user's home is no longer " .. args.home
    end
    local own, count = nil, 0
    for _, value in ipairs(seen.values or {}) do
      local digest = hash.sha256(value)
      if digest == args.digest or digest == (args.pending or {}).digest then
        own, count = value, count + 1
      end
    end
    if count > 1 then
      return nil, "the key has this value twice, and one is not the block's"
    elseif not own then
      return nil, not args.multi_value and (seen.values or {})[1] and "its value has been changed since" or nil
    end
    local repo, system = args.where:match("^/.*"), args.where == "system"
    return step("git.config", { key = args.key, value = own, repo = repo, system = system, present = false })
  end,
}
