-- What operations on paths say in their `owns`.
local resources = {}

resources.EMPTY = hash.sha256 ""

--- The folders above a node, outermost first, which a call needs and makes if they are missing.
---@param node Node
---@return Resource[]
function resources.folders(node)
  local list, is_missing = {}, {}
  for _, parent in ipairs(node.missing_parents or {}) do
    is_missing[parent] = true
  end
  for slash in node.path:gmatch("[^/]()/") do
    local path = node.path:sub(1, slash - 1)
    local args = { path = path, type = "directory" }
    list[#list + 1] = { kind = "files.path", id = path, exists = not is_missing[path], implied = true, args = args }
  end
  return list
end

--- What a call leaves at a path. A file for which it gives no `sha256` is known by its size and time.
---@param node Node
---@param left { type: string, sha256: string?, target: string?, inode: string? }
---@return Resource
function resources.at(node, left)
  local is_unhashed = left.type == "file" and not left.sha256 and not left.inode and node.type == "file"
  return {
    kind = "files.path",
    id = node.path,
    exists = node.type ~= nil,
    args = merge(left, { path = node.path }),
    found = is_unhashed and { size = node.size, mtime = node.mtime },
  }
end

--- The same with the folders above it.
---@param node Node
---@param left { type: string, sha256: string?, target: string?, inode: string? }
---@return Resource[]
function resources.path(node, left)
  local list = resources.folders(node)
  list[#list + 1] = resources.at(node, left)
  return list
end

--- For a file whose content is someone else's business. It goes only while it is as empty as it was made.
---@param node Node
---@return Resource[]
function resources.empty_file(node)
  local list = resources.path(node, { type = "file" })
  list[#list].found = not node.type and { sha256 = resources.EMPTY }
  return list
end

--- Parts of a file, after the file and its folders, which an edit makes if they are missing.
---@param node Node
---@param parts Resource[]
---@return Resource[]
function resources.parts(node, parts)
  local list, args = resources.folders(node), { path = node.path, type = "file", blank = true }
  list[#list + 1] = { kind = "files.path", id = node.path, exists = node.type ~= nil, implied = true, args = args }
  return table.move(parts, 1, #parts, #list + 1, list)
end

return resources
