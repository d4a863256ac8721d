-- A key or a certificate on the host that a call only reads.
local input = {}

--- Adds its lookup to `observed` as NAME_file, and what `family` reads in it as NAME.
---@param observed table
---@param seen table
---@param name string
---@param path string?
---@param family fun(path: string): Fact
function input.observe(observed, seen, name, path, family)
  local node = seen[name .. "_file"]
  observed[name .. "_file"] = path and fs.lookup(path, { follow = true })
  observed[name] = node and node.type == "file" and family(node.path)
end

--- What it holds. A plan knows nothing of one that an earlier line copies to the host.
---@param seen table
---@param name string
---@param advice string What to do if it is absent.
---@return table
function input.read(seen, name, advice)
  local node, value = seen[name .. "_file"], seen[name]
  if not node.type then
    missing(("`%s` %s does not exist; %s"):format(name, node.path, advice))
  elseif node.type ~= "file" then
    refuse(("`%s` %s is a %s, not a file"):format(name, node.path, node.type))
  elseif value and value.problem then
    refuse(("`%s` %s %s"):format(name, node.path, value.problem))
  end
  return value or { public_key = unknown(), is_unread = true }
end

return input
