local edit = require "deploy.files.edit"
local ini = require "deploy.files.ini"

---@param args table
---@return string[]
local function values_of(args)
  local values = {}
  for index, value in ipairs(type(args.value) == "table" and args.value or { args.value }) do
    values[index] = secret.is(value) and secret.reveal(value) or tostring(value)
    if values[index]:find("[\r\n]") or regex.test([[^\s|[\s\\]$]], values[index]) then
      refuse("`value` cannot hold a line break, start or end with a space, or end with a backslash")
    end
  end
  return values
end

return edit.operation {
  summary = "Keep one key of an INI file, or keep it out, and leave the rest byte for byte.",
  details = "A value runs to the end of its line, and on as its reader's `dialect` says; lines that start with # or ; "
    .. "are comments. Further entries of the same key in the section are removed. The dialect also says whether case "
    .. "counts in names, and whether a value with # or ; is put in quotes. In a file of no known dialect, an edit is "
    .. "refused if programs would disagree on what it touches.",
  example = [[files.ini { path = "/etc/app.ini", section = "server", key = "port", value = 8080 }]],
  args = {
    section = { "string", doc = "The name between [ and ]. Without it, the part above the first section." },
    key = { "string", doc = "The key." },
    value = { "secret|number|boolean|list", doc = "Its value. A list repeats the key, once for each." },
    bare = { "boolean", default = false, doc = "The key stands alone, with no value, as `skip-networking` does." },
    separator = { "string", doc = 'Such as "=" or " = ", for a new key. By default the one in the file, or "=".' },
    present = {
      "boolean",
      default = true,
      doc = "false removes the entries that have `value`; without `value` the key, and without `key` the section.",
    },
    dialect = {
      "string",
      choices = { "git", "mysql", "php", "plain", "python", "samba", "systemd" },
      doc = 'Whose file it is; by default its path or its headings tell. In "plain", each line stands alone.',
    },
  },
  prepare = function(args)
    if not args.key and (args.present or not args.section) then
      refuse("files.ini needs `key`; only `present = false` can do with `section` alone")
    elseif not args.key and (args.value ~= nil or args.bare) then
      refuse("`value` and `bare` need `key`; give `section` alone to remove all of it")
    elseif args.present and (args.value ~= nil) == args.bare then
      refuse("files.ini needs either `value` or `bare = true`; a nil value counts as missing")
    elseif args.separator and not args.separator:find("^[ \t]*[=:][ \t]*$") then
      refuse('`separator` is "=" or ":", with any spaces around it')
    elseif args.section and regex.test([=[^$|^\s|\s$|[\]\r\n]]=], args.section) then
      refuse("`section` is a name on one line, without its brackets or spaces around it")
    end
    local sign = args.separator and args.separator:match("[=:]") or "="
    if args.key and regex.test([[^$|^[\s#;\[]|[\s\\]$|[\r\n]|]] .. sign, args.key) then
      refuse(("`key` cannot hold %s or a line break, start with #, ; or [, or have spaces around it"):format(sign))
    end
    values_of(args)
  end,
  edit = function(text, args)
    local file = ini.open(text, args)
    if not args.key then
      ini.remove_section(file, args)
    elseif args.present then
      ini.set(file, args, args.bare and { false } or values_of(args))
    else
      ini.remove(file, args, args.value ~= nil and values_of(args) or nil)
    end
    return edit.join(file.lines)
  end,
  owns = function(text, args)
    if not args.present then
      return nil
    end
    local file, parts, digests = ini.open(text, args), {}, {}
    local section = args.section and (file.dialect.section or tostring)(args.section) or ""
    parts[1] = args.section
      and {
        kind = "files.ini_section",
        id = section,
        label = ("the section [%s]"):format(args.section),
        exists = ini.section(file, args)[1] ~= nil,
        implied = true,
        args = { section = args.section, dialect = args.dialect },
      }
    for index, value in ipairs(args.bare and { false } or values_of(args)) do
      digests[index] = ini.digest(value)
    end
    parts[#parts + 1] = digests[1]
      and {
        kind = "files.ini_key",
        id = section .. "\0" .. (file.dialect.key or tostring)(args.key),
        label = "the key " .. args.key,
        exists = ini.entries(file, args)[1] ~= nil,
        args = {
          section = args.section,
          key = args.key,
          separator = args.separator,
          dialect = args.dialect,
          digests = digests,
        },
      }
    return parts
  end,
  if_undone = function(text, args)
    local file = ini.open(text, args)
    local is_taken = args.present and ini.is_repeated(file, args.key) and ini.entries(file, args)[1]
    return is_taken and "give all the key's values as a list, in one call" or nil
  end,
}
