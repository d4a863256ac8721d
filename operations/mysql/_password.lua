-- Passwords are hashed here, so the server never sees one.

local client = require "deploy.tools.mysql"
local sha256_crypt = require "operations.mysql._sha256_crypt"

local password = {}

local NATIVE, CACHING, SHA256 = "mysql_native_password", "caching_sha2_password", "sha256_password"
local SALT, LONGEST = 20, 256

-- Each server's own hash that no password has.
local NO_LOGIN = {
  mariadb = "invalid",
  mysql = "$A$005$THISISACOMBINATIONOFINVALIDSALTANDPASSWORDTHATMUSTNEVERBRBEUSED",
}

--- How an account logs in.
---@class MysqlCredential
---@field plugin string
---@field hash string

---@param given string|Secret
---@return string
local function native_hash(given)
  -- The hash of a secret is masked as well.
  local function sha1(bytes)
    return secret.reveal(hash.sha1(secret.is(given) and secret.wrap(bytes) or bytes))
  end
  local once = sha1(secret.reveal(given)):gsub("..", function(digits)
    return string.char(tonumber(digits, 16))
  end)
  return "*" .. sha1(once):upper()
end

--- What the plugin stores. It has the salt and rounds of `like`, so the two are equal if the passwords are.
---@param given string|Secret
---@param plugin string
---@param like string
---@return string?
local function hash_like(given, plugin, like)
  local text = secret.reveal(given)
  if text == "" or plugin == NATIVE then
    return text == "" and "" or native_hash(given)
  elseif plugin == SHA256 then
    return like:find("^%$5%$") and like:sub(1, 4 + SALT) .. sha256_crypt(text, like:sub(4, 3 + SALT), 5000) or nil
  end
  local thousands = like:match("^%$A%$(%x%x%x)%$")
  return thousands
    and like:sub(1, 7 + SALT) .. sha256_crypt(text, like:sub(8, 7 + SALT), tonumber(thousands, 16) * 1000)
end

--- The start of a hash with a random salt, which is drawn from that of a SCRAM verifier.
---@param plugin string
---@param server table
---@return string
local function fresh_start(plugin, server)
  local salt = plugin ~= NATIVE and secret.reveal(hash.sha256(secret.reveal(hash.scram("salt")))):sub(1, SALT) or ""
  return plugin == SHA256 and "$5$" .. salt .. "$" or ("$A$%03X$%s"):format(server.digest_rounds // 1000, salt)
end

--- The plugin that is to check the password.
---@param args table
---@param user table?
---@param server table
---@return string
local function choose_plugin(args, user, server)
  local plugins = user and table.concat(user.plugins, ", ") or server.plugin
  if server.is_mariadb then
    if args.plugin and args.plugin ~= NATIVE then
      refuse(("`plugin` cannot be %s on MariaDB; leave it out"):format(args.plugin))
    end
    return NATIVE
  end
  local plugin = args.hashed and NATIVE or args.plugin or plugins
  if plugin ~= NATIVE and plugin ~= CACHING and plugin ~= SHA256 then
    local problem = '%s logs in by %s, and MySQL cannot take a password as well; set `plugin = "%s"` to give that up'
    refuse(problem:format(args.account, plugin, CACHING))
  elseif plugin ~= NATIVE and #secret.reveal(args.password) > LONGEST then
    refuse(("MySQL takes no password of more than %d bytes"):format(LONGEST))
  end
  return plugin
end

--- What to store for `args.password`, or nil if the account has that password.
---@param args table
---@param user table?
---@param server table The value of `facts.mysql.server`.
---@return MysqlCredential?
function password.wanted(args, user, server)
  local plugin = choose_plugin(args, user, server)
  local held = user and (server.is_mariadb or user.plugins[1] == plugin) and user.password
  local stored = held and secret.reveal(held)
  if args.hashed then
    local given = secret.reveal(args.password):upper()
    if not regex.test([[^\*[0-9A-F]{40}\z]], given) then
      refuse("with `hashed`, `password` must be a hash of mysql_native_password: * and 40 hexadecimal digits")
    end
    return given ~= stored and { plugin = plugin, hash = given } or nil
  end
  local same = stored and hash_like(args.password, plugin, stored)
  if stored and same == stored then
    return nil
  elseif stored and stored ~= "" and not same then
    refuse(('the hash of %s is of an unknown kind; add `_create_only = { "password" }`'):format(args.account))
  end
  return { plugin = plugin, hash = assert(hash_like(args.password, plugin, fresh_start(plugin, server))) }
end

--- For a new account without a password. An empty one would let anyone in, unless a certificate is required.
---@param args table
---@param server table
---@return MysqlCredential
function password.none(args, server)
  local no_login = NO_LOGIN[server.is_mariadb and "mariadb" or "mysql"]
  return { plugin = server.is_mariadb and NATIVE or CACHING, hash = args.require == "X509" and "" or no_login }
end

--- The clause that sets it. On MariaDB it keeps the account's other ways to log in, such as root's socket.
---@param args table
---@param credential MysqlCredential
---@param user table?
---@param server table
---@return string
function password.clause(args, credential, user, server)
  local plugins, hashed = user and table.concat(user.plugins, ", ") or NATIVE, client.literal(credential.hash)
  if not server.is_mariadb then
    return (" IDENTIFIED WITH %s %s %s"):format(credential.plugin, credential.hash == "" and "BY" or "AS", hashed)
  elseif plugins == NATIVE then
    return " IDENTIFIED BY PASSWORD " .. hashed
  elseif plugins:gsub(NATIVE, ""):gsub("unix_socket", ""):find("%w") then
    refuse(("%s logs in by %s, whose password only mysql.sql can set"):format(args.account, plugins))
  end
  return (" IDENTIFIED VIA %s USING %s OR unix_socket"):format(NATIVE, hashed)
end

return password
