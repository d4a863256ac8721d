-- The changes that `postgres.database` makes.

local contents = require "operations.postgres._contents"
local differences = require "deploy.databases.differences"
local psql = require "deploy.tools.psql"
local server = require "deploy.databases.postgres_server"

local database = {}

database.FIXED = { "encoding", "lc_collate", "lc_ctype" }
database.ALTERABLE = { "owner", "tablespace", "connection_limit" }

local CLAUSES = {
  owner = { "OWNER %s", "OWNER TO %s", psql.name },
  tablespace = { "TABLESPACE %s", "SET TABLESPACE %s", psql.name },
  connection_limit = { "CONNECTION LIMIT %s", "CONNECTION LIMIT %s", tostring },
  template = { "TEMPLATE %s", false, psql.name },
  encoding = { "ENCODING %s", false, psql.literal },
  lc_collate = { "LC_COLLATE %s", false, psql.literal },
  lc_ctype = { "LC_CTYPE %s", false, psql.literal },
  locale_provider = { "LOCALE_PROVIDER %s", false, psql.literal },
  icu_locale = { "ICU_LOCALE %s", false, psql.literal },
  builtin_locale = { "BUILTIN_LOCALE %s", false, psql.literal },
}

-- The new one is made first, so that a locale which the server rejects costs no data.
local SWAP = [[
DROP DATABASE IF EXISTS $new;
$create
\set ON_ERROR_STOP off
DROP DATABASE $old;
\set ON_ERROR_STOP on
\if :ERROR
DROP DATABASE $new;
DO 'BEGIN RAISE ''the database is as it was''; END';
\endif
ALTER DATABASE $new RENAME TO $old;
]]

--- The fixed attributes that are given and differ. `en_US.UTF-8` and `en_US.utf8` are one locale.
---@param current table
---@param wanted table
---@return table before
---@return table after
function database.fixed_differences(current, wanted)
  local before, after = differences(database.FIXED, current, wanted)
  for name, value in pairs(merge(after)) do
    if value:lower():gsub("%-", "") == tostring(before[name]):lower():gsub("%-", "") then
      before[name], after[name] = nil, nil
    end
  end
  return before, after
end

--- `en_US.UTF-8` and ICU's `en-US` are one language.
---@param locale string
---@return string
local function language(locale)
  local name = locale:lower():match("^%a*")
  -- The built-in provider orders by code point, also under its name PG_UNICODE_FAST.
  return (name == "posix" or name == "pg") and "c" or name
end

--- The `lc_` argument, if any, that has no effect in a database since another provider than libc rules its text.
---@param current table
---@param args table
---@return string?
function database.overruled(current, args)
  for _, name in ipairs(current.locale and { "lc_collate", "lc_ctype" } or {}) do
    if args[name] and language(args[name]) ~= language(current.locale) then
      return name
    end
  end
end

--- Adds the provider to a new database's settings, where the template's would be wrong.
---@param settings table
---@param args table
---@param template table
---@param old table?
---@return table provider Its `locale_provider` and `locale`.
local function choose_provider(settings, args, template, old)
  local provider = old or template
  provider = database.overruled(provider, args) and { locale_provider = "libc" } or provider
  local is_other = provider.locale_provider ~= template.locale_provider or provider.locale ~= template.locale
  settings.locale_provider = is_other and provider.locale_provider or nil
  settings[provider.locale_provider .. "_locale"] = is_other and provider.locale or nil
  return provider
end

--- What a new database holds, if its template is as PostgreSQL ships it.
---@param named PostgresObjects
---@param owner string
---@param release integer
---@return table|false
local function fresh_grants(named, owner, release)
  if named.kind == "database" then
    local grants = { public = { CONNECT = "granted", TEMPORARY = "granted" } }
    grants[owner] = merge(grants.public, { CREATE = "granted" })
    return { [named.name] = { sql = psql.name(named.name), owner = owner, grants = grants } }
  elseif named.kind == "schema" and named.name == "public" then
    local grants = { public = { USAGE = "granted", CREATE = release < 150000 and "granted" or nil } }
    return { public = { sql = "public", owner = "pg_database_owner", grants = grants } }
  end
  return named.schema == "public" and not named.name and {}
end

---@param state table
---@param name string
local function forget(state, name)
  state.databases[name] = nil
  for _, role in pairs(state.roles) do
    role.ties[name] = nil
  end
end

---@param args table
---@return Change
function database.drop(args)
  local run = psql.read(args.connection, ("DROP DATABASE %s;"):format(psql.name(args.database)))
  ---@param found table|false
  ---@param name string
  ---@return table|false
  local function without(found, name)
    return name ~= args.database and found
  end
  return change.delete(server.foreseen(args, { target = args.database, run = run }, function(state)
    forget(state, args.database)
  end, without, without))
end

---@param name string
---@param settings table
---@return string
local function create_statement(name, settings)
  local words = { "CREATE DATABASE", psql.name(name) }
  for key, value in pairs(settings) do
    words[#words + 1] = CLAUSES[key][1]:format(CLAUSES[key][3](value))
  end
  return table.concat(words, " ") .. ";"
end

--- Creates it, or with `old` replaces that.
---@param args table
---@param state table
---@param old table?
---@return Change
function database.create(args, state, old)
  local template = state.databases[args.template or "template1"]
    or missing(("the template %s does not exist"):format(args.template or "template1"))
  local settings = {}
  for key in pairs(CLAUSES) do
    settings[key] = args[key] or old and old[key]
  end
  -- Naming even the default tablespace takes a privilege on it.
  settings.tablespace = settings.tablespace ~= template.tablespace and settings.tablespace or nil
  local provider = choose_provider(settings, args, template, old)
  local _, unlike = database.fixed_differences(template, settings)
  if not args.template and (next(unlike) or settings.locale_provider) then
    settings.template = "template0"
  end
  local made = merge(template, { owner = state.user, connection_limit = -1 }, settings)
  made.template, made.icu_locale, made.builtin_locale, made.locale = nil, nil, nil, provider.locale
  local fields = { target = args.database, after = settings }
  local sql = create_statement(args.database, settings)
  if old then
    local spare = "deploy_new_" .. hash.sha256(args.database):sub(1, 16)
    sql =
      SWAP:gsub("%$(%a+)", { new = spare, old = psql.name(args.database), create = create_statement(spare, settings) })
    fields.before, fields.after =
      differences({ "encoding", "lc_collate", "lc_ctype", table.unpack(database.ALTERABLE) }, old, args)
    fields.reason = "it is made anew, and all its data is lost"
  end
  fields.run = psql.read(args.connection, sql)
  local is_custom = args.template and not args.template:find("^template[01]$")
  fields.stale = is_custom and { facts.postgres.grants, facts.postgres.contents } or {}
  return change[old and "replace" or "create"](server.foreseen(args, fields, function(later)
    forget(later, args.database)
    later.databases[args.database] = made
  end, function(found, name, named)
    if name == args.database then
      return fresh_grants(named, made.owner, state.version)
    end
    return found
  end, function(found, name)
    return name == args.database and contents.fresh(state.version) or found
  end))
end

---@param args table
---@param current table
---@return Change?
function database.alter(args, current)
  local before, after = differences(database.ALTERABLE, current, args)
  local statements = {}
  for key, value in pairs(after) do
    local clause = CLAUSES[key][2]:format(CLAUSES[key][3](value))
    statements[#statements + 1] = ("ALTER DATABASE %s %s;"):format(psql.name(args.database), clause)
  end
  if #statements == 0 then
    return nil
  end
  local run = psql.read(args.connection, table.concat(statements, "\n"))
  local fields = { target = args.database, before = before, after = after, run = run }
  return change.update(server.foreseen(args, fields, function(state)
    state.databases[args.database] = merge(state.databases[args.database], after)
  end, function(found, name, named)
    if found and after.owner and name == args.database and named.kind == "database" then
      server.hand_over(found[name], after.owner)
    end
    return found
  end))
end

return database
