-- `user`, `group` and `mode`, for every operation that takes them. Owners are compared by id, so a
-- file follows a user that was made again with another.
local owner = {}

---@type table<string, Argument>
owner.args = {
  user = { "string|integer", doc = "The owner, by name or id. Left as it is if not given." },
  group = { "string|integer", doc = "The group, by name or id. Left as it is if not given." },
  mode = {
    "mode",
    doc = 'Such as "644" or "u=rw,go=r". A new file without one follows the umask, unless it holds a secret or a key.',
  },
}

local KINDS = { { "user", "uid" }, { "group", "gid" } }

--- The id that is given in place of a name. That of an account which is only planned is unknown.
---@param name any
---@return any
local function numeric(name)
  if is_unknown(name) then
    return name
  end
  return math.tointeger(type(name) == "string" and tonumber(name:match("^%d+$") or "") or name)
end

--- The facts behind `args.user` and `args.group`. Keep them under `seen.owner`.
---@param args table
---@return table<string, Fact>
function owner.observe(args)
  local accounts = {}
  for _, kind in ipairs(KINDS) do
    local name = args[kind[1]]
    accounts[kind[1]] = name and not numeric(name) and facts.server[kind[1]](name) or nil
  end
  return accounts
end

--- How to ask who has a node's id. One that is only planned has no number yet, but it has a name.
---@param node Node
---@param kind string[]
---@return string|integer|nil
local function holder_key(node, kind)
  local field = is_unknown(node[kind[2]]) and kind[1] or kind[2]
  return node[field] --[[@as string|integer|nil]] or nil
end

--- Who holds the node's present ids, where they or the wanted ones are only planned. Keep them under `seen.holders`.
---@param accounts table? `seen.owner`
---@param node Node?
---@param entries Node[]? Further nodes.
---@return table<string, Fact>?
function owner.observe_holders(accounts, node, entries)
  local holders = {}
  local nodes = accounts and node and table.move(entries or {}, 1, #(entries or {}), 2, { node }) or {}
  for _, each in ipairs(nodes) do
    for _, kind in ipairs(KINDS) do
      local account, key = assert(accounts)[kind[1]], holder_key(each, kind)
      if account and key and (is_unknown(account[kind[2]]) or is_unknown(each[kind[2]])) then
        holders[kind[1] .. " " .. key] = facts.server[kind[1]](key)
      end
    end
  end
  return next(holders) and holders or nil
end

--- The ids and names that the arguments ask for, as `fs` actions take them.
---@param args table
---@param accounts table `seen.owner`
---@return table
function owner.ids(args, accounts)
  local ids = {}
  for _, kind in ipairs(KINDS) do
    local name = args[kind[1]]
    if numeric(name) then
      ids[kind[2]] = numeric(name)
    elseif name then
      local account = accounts[kind[1]] or missing(("the %s %s does not exist"):format(kind[1], name))
      ids[kind[1]], ids[kind[2]] = name, account[kind[2]]
    end
  end
  return ids
end

--- The ids, and the mode that `args.mode` gives this node, which may not exist yet.
---@param args table
---@param accounts table `seen.owner`
---@param node Node
---@param is_directory boolean
---@return table
function owner.wanted(args, accounts, node, is_directory)
  local wanted = owner.ids(args, accounts)
  if args.mode then
    local start = node.mode or tonumber(is_directory and "777" or "666", 8) & ~node.umask
    wanted.mode = fs.mode(args.mode, start, is_directory)
  end
  return wanted
end

--- Whether two ids that are not the same value now are sure to be different numbers too.
---@param wanted table
---@param node Node
---@param kind string[]
---@param holders table?
---@return boolean
local function surely_other(wanted, node, kind, holders)
  local id, key = kind[2], holder_key(node, kind)
  if wanted[id] == 0 or node[id] == 0 or not (is_unknown(wanted[id]) or is_unknown(node[id])) then
    return true
  end
  -- Two accounts that exist together have different ids.
  local holder = key and (holders or {})[kind[1] .. " " .. key]
  local is_held = holder and holder[id] == node[id] or holder == nil and node[kind[1]] ~= nil
  return is_held and (is_unknown(wanted[id]) or wanted[kind[1]] ~= nil) and (holder or node[kind[1]] ~= wanted[kind[1]])
end

--- Whether the node differs, and if that hangs on an id that does not exist yet, why.
---@param wanted table
---@param node Node
---@param holders table? `seen.holders`
---@return boolean differs
---@return string? maybe
function owner.compare(wanted, node, holders)
  local maybe
  for _, kind in ipairs(KINDS) do
    local id = kind[2]
    if wanted[id] and wanted[id] ~= node[id] then
      if surely_other(wanted, node, kind, holders) then
        return true
      end
      local new = is_unknown(wanted[id]) and wanted[kind[1]] or node[kind[1]] or "above"
      maybe = ("the new %s %s may get the id that makes it right"):format(kind[1], new)
    end
  end
  if wanted.mode and node.type ~= "link" and wanted.mode ~= node.mode then
    return true
  end
  return maybe ~= nil, maybe
end

return owner
