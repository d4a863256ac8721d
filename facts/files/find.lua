return fact {
  summary = "The paths of everything below a folder, in order, or false if there is no such folder.",
  details = "Links below it are listed and not followed.",
  example = [[for _, path in ipairs(host:get(facts.files.find("/etc", "*.conf", "file")) or {}) do print(path) end]],
  returns = "string[]|false",
  args = {
    { "path", name = "path", required = true, doc = "The folder." },
    { "string", name = "pattern", default = "**", doc = "A glob for the path below it; `**` crosses folders." },
    { "string", name = "type", choices = { "file", "directory", "link" }, doc = "Only those of this type." },
  },
  from = function(path)
    return fs.lookup(path, { follow = true, tree = true })
  end,
  parse = function(node, path, pattern, kind)
    if node.type and node.type ~= "directory" then
      refuse(("%s is a %s, not a folder"):format(path, node.type))
    end
    local found, folder = json.list {}, path:gsub("/+$", "")
    for _, entry in ipairs(node.entries or {}) do
      if (kind or entry.type) == entry.type and controller.glob_match(pattern, entry.path) then
        found[#found + 1] = folder .. "/" .. entry.path
      end
    end
    return node.type and found or false
  end,
}
