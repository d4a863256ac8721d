-- The things that privileges are granted on, and the way in which `on` names them.

local objects = {}

---@class PostgresObjects
---@field kind "database"|"schema"|"table"|"sequence"|"routine"
---@field schema string?
---@field name string? Without one, all of that kind in the schema.

local ALL = { tables = "table", sequences = "sequence", functions = "routine", routines = "routine" }

objects.privileges = {
  database = { "CONNECT", "CREATE", "TEMPORARY" },
  schema = { "CREATE", "USAGE" },
  table = { "DELETE", "INSERT", "REFERENCES", "SELECT", "TRIGGER", "TRUNCATE", "UPDATE", "MAINTAIN" },
  sequence = { "SELECT", "UPDATE", "USAGE" },
  routine = { "EXECUTE" },
  type = { "USAGE" },
}

--- Those that a server of this version has.
---@param kind string
---@param release integer
---@return string[]
function objects.privileges_in(kind, release)
  local names = objects.privileges[kind]
  local lacks_maintain = kind == "table" and release < 170000
  return { table.unpack(names, 1, lacks_maintain and #names - 1 or #names) }
end

---@param text string
---@return string
local function unquoted(text)
  local inside = text:match('^"(.+)"$')
  return inside and (inside:gsub('""', '"')) or text
end

---@param kind "table"|"sequence"
---@param text string
---@return PostgresObjects
local function relation(kind, text)
  local found = regex.match([[(?s)^(?:("(?:[^"]|"")+"|[^."]+)\.)?("(?:[^"]|"")+"|[^.]+)$]], text)
    or refuse(
      ('`on` cannot name the %s `%s`; write schema.name, with "quotes" around a part that has a dot'):format(kind, text)
    )
  return { kind = kind, schema = found[1] and unquoted(found[1]) or "public", name = unquoted(found[2]) }
end

---@param on string
---@param database string
---@return PostgresObjects
function objects.parse(on, database)
  local bare = on:gsub('"[^"]*"', "")
  if bare:find(",") or bare:find("ALL_IN_SCHEMA") then
    refuse(('`on` cannot be "%s"; name one object in each call, or write "all tables in schema NAME"'):format(on))
  end
  local all = regex.match([[(?is)^all +(\w+) +in +schema +(.+)$]], on)
  local word, rest = on:match("^(%a+) +(.+)$")
  word = (word or on):lower()
  if all and ALL[all[1]:lower()] then
    return { kind = ALL[all[1]:lower()], schema = unquoted(all[2]) }
  elseif word == "database" and (not rest or unquoted(rest) == database) then
    return { kind = "database", name = database }
  elseif word == "schema" and rest then
    return { kind = "schema", name = unquoted(rest) }
  elseif (word == "table" or word == "sequence") and rest then
    return relation(word, rest)
  elseif on:find("^[^%s]+$") and word ~= "schema" and word ~= "table" and word ~= "sequence" then
    return relation("table", on)
  end
  return refuse(
    ('`on` cannot be "%s"; write "database", "schema NAME", "table NAME", "sequence NAME", '):format(on)
      .. 'or "all tables in schema NAME" (also sequences and routines)'
  )
end

return objects
