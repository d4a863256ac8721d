-- What `stat` and `find` tell of a path.

local stat = {}

local TYPES = {
  isreg = "file",
  isdir = "directory",
  islnk = "link",
  ischr = "character",
  isblk = "block",
  isfifo = "pipe",
  issock = "socket",
}
local BITS = { "xoth", "woth", "roth", "xgrp", "wgrp", "rgrp", "xusr", "wusr", "rusr", [11] = "isgid", [12] = "isuid" }

---@param path string
---@param found table With `type` and a numeric `mode`, as `fs.lookup` and `facts.files.status` give them.
---@return table
function stat.fields(path, found)
  local fields = { path = path, mode = ("%04o"):format(found.mode), pw_name = found.user, gr_name = found.group }
  for name, kind in pairs(TYPES) do
    fields[name] = found.type == kind
  end
  for place, name in pairs(BITS) do
    fields[name] = found.mode & 1 << place - 1 ~= 0
  end
  for _, name in ipairs { "uid", "gid", "size", "atime", "mtime", "ctime" } do
    fields[name] = found[name]
  end
  fields.nlink, fields.inode, fields.dev = found.links, found.inode_number, found.device
  return fields
end

return stat
