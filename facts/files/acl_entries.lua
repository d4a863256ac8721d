local READ = [[[ -e "$1" ] || exit 0
stat -Lc %d:%i -- "$1" && getfacl -cnEp -- "$1"]]

return fact {
  summary = "The ACL that the host holds for a path now. Scripts want `facts.files.acl`, which sees planned files too.",
  args = { { "path", name = "path", required = true, doc = "An absolute path." } },
  requires = "getfacl",
  paths = function(path)
    return { path }
  end,
  -- Writes and changes of mode keep the named entries, and `inode` tells a file that was replaced.
  foresee = function(old)
    return old
  end,
  command = function(path)
    return sh(READ, path)
  end,
  parse = function(out)
    local acl = { inode = out.stdout:match("^%d+:%d+"), entries = json.list {} }
    for line in out.stdout:gmatch("[^\n]+") do
      local kind, id, permissions = line:match("(%a+):(%d*):([-rwx]+)$")
      local is_default = line:find("^default:") ~= nil
      if id and id ~= "" then
        table.insert(acl.entries, { kind = kind, id = tonumber(id), permissions = permissions, default = is_default })
      elseif is_default and (kind == "mask" or kind == "group") then
        acl.default_mask = permissions
      end
    end
    return acl.inode and acl or false
  end,
}
