--- A fact about the bytes of a regular file.
---@param detail "content"|"sha256"
---@param summary string
---@return FactDefinition
return function(detail, summary)
  return fact {
    summary = summary,
    args = { { "path", name = "path", required = true, doc = "The file. A symbolic link is followed." } },
    from = function(path)
      return fs.lookup(path, { follow = true, detail = detail })
    end,
    parse = function(node, path)
      if node.type and node.type ~= "file" then
        refuse(("%s is a %s, not a file"):format(path, node.type))
      end
      return node[detail] or false
    end,
  }
end
