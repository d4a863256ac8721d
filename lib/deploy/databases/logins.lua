-- The login of a call, kept for the removal of what it made. A host stores no password, so that comes from the script.

local logins = {}

--- The passwords that the script's calls have given so far.
---@type table<string, string|Secret>
local passwords = {}

---@param prefix string What the names of the login's arguments start with.
---@param login table
---@return string
local function key(prefix, login)
  return table.concat({ prefix, login.user or "", login.socket or login.host or "", login.port or "" }, "\n")
end

---@param prefix string
---@param login table
function logins.note(prefix, login)
  passwords[key(prefix, login)] = login.password or passwords[key(prefix, login)]
end

--- Gives a resource its id, and adds the login to its `args`, if it has any.
---@param address string Of the server.
---@param login table
---@param fields table A resource without `id`.
---@return Resource
function logins.resource(address, login, fields)
  local stored = { user = login.user, host = login.host, port = login.port, database = login.database }
  stored.socket, stored.has_password = login.socket, login.password ~= nil
  fields.id, fields.exists = address .. " " .. fields.label, fields.exists and true or false
  fields.args = fields.args and merge(fields.args, { login = stored })
  return fields
end

--- The login for a removal, and the same as an operation's arguments.
---@param prefix string
---@param stored table
---@return table login
---@return table arguments
local function restored(prefix, stored)
  local login, arguments =
    { user = stored.user, host = stored.host, port = stored.port, database = stored.database }, {}
  login.socket = stored.socket
  login.password = stored.has_password and passwords[key(prefix, stored)] or nil
  for name, value in pairs(login) do
    arguments[prefix .. name] = value
  end
  return login, arguments
end

--- A removal that logs in as the call did. Its functions get `args.connection`, and `args.login_arguments` for a step.
---@param server { PREFIX: string, PASSWORD_VARIABLE: string, admits: fun(login: table): Fact }
---@param definition table
---@return Operation
function logins.removal(server, definition)
  local observe, decide = definition.observe, definition.plan or definition.steps
  definition.args.login = { "table", required = true }
  definition.prepare = function(args)
    args.connection, args.login_arguments = restored(server.PREFIX, args.login)
  end
  definition.observe = function(args, seen)
    local lacks_password = args.login.has_password and not args.connection.password
    if lacks_password and not seen.admits then
      return { admits = server.admits(args.connection) }
    end
    return observe(args, seen)
  end
  definition[definition.plan and "plan" or "steps"] = function(args, seen)
    if seen.admits == false then
      local problem = "the server is down, or needs the `%spassword` that no call above gives any more; "
        .. "give the block `_env = { %s = ... }`"
      missing(problem:format(server.PREFIX, server.PASSWORD_VARIABLE))
    end
    return decide(args, seen)
  end
  return operation(definition)
end

return logins
