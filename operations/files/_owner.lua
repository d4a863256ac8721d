-- `user`, `group` and `mode`, for every operation that takes them. Owners are compared by id, so a
-- file follows a user that was made again with another.
local owner = {}

---@type table<string, Argument>
owner.args = {
  user = { "string|integer", doc = "The owner, by name or id. Left as it is if not given." },
  group = { "string|integer", doc = "The group, by name or id. Left as it is if not given." },
  mode = { "mode", doc = 'Such as "644" or "u=rw,go=r". A new file without one follows the umask.' },
}

local KINDS = { { "user", "uid" }, { "group", "gid" } }

---@param name string|integer|nil
---@return integer?
local function numeric(name)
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

--- Who holds the node's present ids, where the wanted ones do not exist yet. Keep them under `seen.holders`.
---@param accounts table? `seen.owner`
---@param node Node?
---@return table<string, Fact>?
function owner.observe_holders(accounts, node)
  local holders = {}
  for _, kind in ipairs(node and accounts and KINDS or {}) do
    local account, id = assert(accounts)[kind[1]], assert(node)[kind[2]]
    if account and is_unknown(account[kind[2]]) and type(id) == "number" then
      holders[kind[1]] = facts.server[kind[1]](id)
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
      local is_free = is_unknown(node[id]) or (holders and holders[kind[1]] == false)
      if not (is_free and is_unknown(wanted[id])) then
        return true
      end
      maybe = ("the new %s %s may get the id that it has now"):format(kind[1], wanted[kind[1]])
    end
  end
  if wanted.mode and node.type ~= "link" and wanted.mode ~= node.mode then
    return true
  end
  return maybe ~= nil, maybe
end

return owner
