local config = require "operations.server._config"
local edit = require "deploy.files.edit"

local LIST, SUPPORTED, SOURCES = "/etc/locale.gen", "/usr/share/i18n/SUPPORTED", "/usr/share/i18n/locales/"
local BUILT_IN = { C = true, POSIX = true, ["C.utf8"] = true }

--- The name as `locale -a` prints it: en_GB.utf8 for en_GB.UTF-8.
---@param name string
---@return string
local function normal(name)
  return (name:gsub("%.([^@]+)", function(codeset)
    return "." .. codeset:lower():gsub("%W", "")
  end))
end

--- The locale's name and character set, as the host's own list spells them.
---@param args table
---@param supported string
---@return string
---@return string?
local function spelling(args, supported)
  for name, charset in supported:gmatch("(%S+) (%S+)\n") do
    if normal(name) == args.id then
      return name, args.charset or charset
    end
  end
  return args.name, args.charset or args.name:match("%.([^@]+)")
end

--- Switches the locale's entry on, in place if it is there as a comment, or comments it out.
---@param lines Lines
---@param args table
---@param entry string
local function set_entry(lines, args, entry)
  local commented, active
  for index, line in ipairs(lines) do
    local mark, name, charset = line:match("^%s*(#?)%s*(%S+)%s+(%S+)%s*$")
    if name and normal(name) == args.id then
      commented, active = mark == "#" and index or commented, active or mark == ""
      local is_other = args.charset and normal("." .. charset) ~= normal("." .. args.charset)
      if mark == "" and (is_other or not args.present) then
        lines[index] = args.present and entry or "# " .. line
      end
    end
  end
  if args.present and not active and commented then
    lines[commented] = entry
  elseif args.present and not active then
    edit.insert(lines, #lines + 1, entry)
  end
end

--- The change that compiles or deletes it. locale-gen would do all locales again, and drop those that it did not make.
---@param args table
---@param seen table
---@param name string
---@param charset string?
---@return Change
local function compile(args, seen, name, charset)
  local fields = { target = "the locale " .. name, stale = {}, expect = { locales = merge(seen.locales) } }
  fields.expect.locales[args.id] = args.present or nil
  if not args.present then
    fields.run = { "localedef", "--delete-from-archive", args.id }
    -- A name without a character set was stored under the name with one, too.
    local twin = charset and normal((name:gsub("^[^.@]*%f[@\0]", "%0." .. charset, 1)))
    if twin and twin ~= args.id and seen.locales[twin] then
      fields.run[4], fields.expect.locales[twin] = twin, nil
    end
    return change.delete(fields)
  elseif not (seen.source.type and charset) then
    missing(("the host cannot make the locale %s; check the name, and that locales are installed"):format(args.locale))
  end
  -- 1 is for warnings.
  fields.run = { "localedef", "-c", "-i", args.source, "-f", charset, name, success_codes = { 0, 1 } }
  if seen.charset then
    fields.before, fields.after, fields.expect.charset = { charset = seen.charset }, { charset = charset }, charset
    return change.update(fields)
  end
  return change.create(fields)
end

return operation {
  summary = "Keep a locale compiled, or removed.",
  details = "It also keeps the entry in `/etc/locale.gen`, where that exists. It needs glibc.",
  example = [[server.locale { locale = "en_GB.UTF-8" }]],
  subject = "locale",
  args = {
    locale = { "string", required = true, doc = 'Such as "en_GB.UTF-8", or with a character set: "de_DE ISO-8859-1".' },
    present = { "boolean", default = true, doc = "false removes it." },
  },
  prepare = function(args)
    local name, charset = args.locale:match("^(%a[%w_.@-]*) *([%w_.-]*)$")
    args.name = name or refuse(('%q is not the name of a locale, such as "en_GB.UTF-8"'):format(args.locale))
    args.id, args.source, args.charset = normal(name), name:gsub("%.[^@]*", ""), charset ~= "" and charset or nil
    if BUILT_IN[args.id] and not args.present then
      refuse(name .. " is part of the C library and cannot be removed")
    end
  end,
  observe = function(args)
    return {
      locales = facts.server.locales(),
      charset = args.present and args.charset and not BUILT_IN[args.id] and facts.server.locale_charset(args.name),
      list = config.look(LIST),
      supported = fs.lookup(SUPPORTED, { follow = true, detail = "content" }),
      source = fs.lookup(SOURCES .. args.source),
    }
  end,
  plan = function(args, seen)
    local changes, name, charset = {}, spelling(args, seen.supported.content or "")
    local is_other = seen.charset and normal("." .. seen.charset) ~= normal("." .. args.charset)
    if is_other or (seen.locales[args.id] or false) ~= args.present then
      changes[1] = compile(args, seen, name, charset)
    end
    if seen.list.target.type and not BUILT_IN[args.id] and (charset or not args.present) then
      changes[#changes + 1] = config.edit(LIST, seen.list, function(lines)
        set_entry(lines, args, ("%s %s"):format(name, charset))
      end, { words = { args.id:match("^[^.]*") } })
    end
    return changes
  end,
}
