local sources = require "deploy.packages.apt_sources"

return operation {
  summary = "A keyring. It stays if it has been changed, or if a source names it, since every update would then fail.",
  args = {
    path = { "path", required = true },
    named = { "path", required = true, doc = "The path as the call gave it." },
    sha256 = { "string" },
    pending = { "table" },
  },
  observe = function(args, seen)
    local observed = sources.observe(seen)
    observed.node = fs.lookup(args.path, { detail = "sha256" })
    return observed
  end,
  plan = function(args, seen)
    local node = seen.node
    if not node.type then
      return nil
    end
    local is_as_left = node.sha256 and (node.sha256 == args.sha256 or node.sha256 == (args.pending or {}).sha256)
    if not is_as_left or node.path ~= args.path then
      return nil, "it has been changed since"
    end
    for _, file in ipairs(sources.files(seen)) do
      for word in file.text:gsub("#[^\n]*", ""):gmatch("/[^%s,%]]+") do
        if word == args.path or word == args.named then
          return nil, ("a source in %s is signed by it"):format(file.path)
        end
      end
    end
    return change.delete { target = args.path, run = fs.remove { path = args.path } }
  end,
}
