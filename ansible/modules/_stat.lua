-- What `stat` and `find` tell of a path.

local problems = require "ansible.problems"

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
  ---@type table<string, any>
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

--- As `task:get`, but where a plan cannot tell, it gives nothing and the task goes on.
---@param task AnsibleTask
---@param ... Fact
---@return any ...
function stat.try(task, ...)
  local results = table.pack(problems.catch(task.get, task, ...))
  if results[1] and results[1].kind ~= "unknown" then
    error(results[1], 0)
  end
  return table.unpack(results, 2, select("#", ...) + 1)
end

--- The checksum of a file that an earlier task is to write, if a plan can tell it.
---@param task AnsibleTask
---@param path string
---@param node Node
---@param algorithm string
---@return string?
function stat.planned_checksum(task, path, node, algorithm)
  local digest = is_unknown(node.mtime) and ({ md5 = hash.md5, sha1 = hash.sha1, sha256 = hash.sha256 })[algorithm]
  local content = digest and stat.try(task, facts.files.content(path))
  return digest and content and digest(content) or nil
end

stat.checksum_algorithm = {
  "str",
  default = "sha1",
  aliases = { "checksum", "checksum_algo" },
  choices = { "md5", "sha1", "sha224", "sha256", "sha384", "sha512" },
}

return stat
