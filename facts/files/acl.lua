return fact {
  summary = "A path's ACL `entries` for named users and groups, or false if nothing is there.",
  details = 'Each entry has `kind` ("user" or "group"), `id`, `permissions` such as "r-x", and `default`. '
    .. "A symbolic link is followed.",
  args = { { "path", name = "path", required = true, doc = "An absolute path." } },
  from = function(path)
    return { node = fs.lookup(path, { follow = true }), held = facts.files.acl_entries(path) }
  end,
  parse = function(seen)
    local node, held = seen.node, seen.held
    if held and held.inode == node.inode then
      return held
    end
    -- A file that the plan moves here has entries which cannot be read under this name yet.
    return node.type and { inode = node.inode, entries = json.list {}, is_unread = not node.is_new or nil } or false
  end,
}
