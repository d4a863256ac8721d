-- What the operations of both database servers share: the login, and `unless`.

local sql = {}

--- A client takes an empty or zero value for its default, which may be another server.
---@param args table
---@param prefix string What the names of the login's arguments start with.
function sql.check_login(args, prefix)
  local port = args[prefix .. "port"]
  local number = tonumber(tostring(port):match("^%d+$") or "0")
  if port and (number < 1 or number > 65535) then
    refuse(("`%sport` must be a number from 1 to 65535"):format(prefix))
  end
  for _, name in ipairs { "host", "socket", "user", "database" } do
    if args[prefix .. name] == "" then
      refuse(("`%s%s` is empty; leave it out for the default"):format(prefix, name))
    end
  end
end

--- An `observe` that first tries a named login. Every change to a server puts `probe` in doubt, so a login that an
--- earlier operation will set up gives `may-change` and not an error.
---@param seen table
---@param admits Fact|false|nil Whether the login works; none for the acting user's own.
---@param probe Fact A query that fails with the login.
---@param wanted table
---@return table
function sql.once_admitted(seen, admits, probe, wanted)
  if not admits or seen.admits or seen.probe then
    return wanted
  end
  return { admits = admits, probe = seen.admits == false and probe }
end

--- For `expect`: a fact that must be read again, without putting in doubt all who observe it.
---@param old any
---@return any
function sql.unforeseen(old)
  return old
end

--- Whether a row is other than those that mean "no".
---@param rows string[]?
---@param negative table<string, boolean>
---@return boolean
function sql.affirms(rows, negative)
  for _, row in ipairs(rows or {}) do
    if not negative[row] then
      return true
    end
  end
  return false
end

return sql
