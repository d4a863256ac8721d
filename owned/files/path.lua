local login = require "deploy.accounts.login"

-- A folder of data may have millions of files, which are not worth listing.
local MOST_LISTED = 50000

--- Whether the node is what the block left there.
---@param left table
---@param node Node
---@return boolean
local function is_as_left(left, node)
  if node.type ~= left.type then
    return false
  elseif node.type == "link" then
    return node.target == left.target
  end
  return node.type == "directory"
    or node.inode == left.inode and node.links > 1
    or node.sha256 ~= nil and node.sha256 == left.sha256
    or node.size == left.size and node.mtime == left.mtime
end

return operation {
  summary = "A file, a link or a folder. It stays if it has been changed, holds anything, or the login needs it.",
  args = {
    path = { "path", required = true },
    type = { "string", required = true, choices = { "file", "link", "directory" } },
    sha256 = { "string" },
    size = { "integer" },
    mtime = { "integer" },
    inode = { "string", doc = "Of a hard link." },
    target = { "string" },
    blank = { "boolean", doc = "It was made for edits, and goes once nothing is left of them." },
    pending = { "table" },
  },
  observe = function(args, seen)
    local node = seen.node or {}
    local is_hashed = node.type == "file" and (args.sha256 or (args.pending or {}).sha256)
    return merge(login.observe_path(node, seen), {
      node = fs.lookup(args.path),
      hashed = is_hashed and fs.lookup(args.path, { detail = "sha256" }) or false,
      text = node.type == "file" and args.blank and node.size < 16 and fs.lookup(args.path, { detail = "content" })
        or false,
      is_large = node.type == "directory" and facts.files.holds_more_than(args.path, MOST_LISTED),
      tree = seen.is_large == false and fs.lookup(args.path, { tree = true }),
    })
  end,
  plan = function(args, seen)
    local node = seen.hashed or seen.node
    if not node.type then
      return nil
    elseif node.path ~= args.path then
      return nil, "a link now leads from there to " .. node.path
    elseif seen.is_large or seen.tree and seen.tree.entries[1] then
      return nil, "it holds files that the block did not make, or that have changed"
    end
    local needed = login.why_path_stays(seen)
    if needed then
      return nil, needed
    end
    local is_blank = seen.text and regex.test([[^\s*(?:\{\s*\}\s*)?$]], seen.text.content)
    if is_blank or is_as_left(args, node) or args.pending and is_as_left(args.pending, node) then
      return change.delete { target = args.path, run = fs.remove { path = args.path } }
    end
    return nil, "it has been changed since"
  end,
}
