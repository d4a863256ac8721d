local edit = require "deploy.files.edit"
local ini = require "operations.files._ini"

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
  details = "Names are case-sensitive. A value runs to the end of its line; lines that start with # or ; are comments. "
    .. "Further entries of the same key in the section are removed.",
  example = [[files.ini { path = "/etc/app.ini", section = "server", key = "port", value = 8080 }]],
  args = {
    section = { "string", doc = "The name between [ and ]. Without it, the part above the first section." },
    key = { "string", doc = "The key." },
    value = { "secret|number|boolean|list", doc = "Its value. A list repeats the key, once for each." },
    bare = { "boolean", default = false, doc = "The key stands alone, with no value, as `skip-networking` does." },
    separator = { "string", doc = 'Such as "=" or " = ", for a new key. By default the one in the file, or "=".' },
    present = { "boolean", default = true, doc = "false removes the key, or without `key` the whole section." },
  },
  prepare = function(args)
    if not args.key and (args.present or not args.section) then
      refuse("files.ini needs `key`; only `present = false` can do with `section` alone")
    elseif args.present and (args.value ~= nil) == args.bare then
      refuse("files.ini needs either `value` or `bare = true`; a nil value counts as missing")
    elseif args.separator and not args.separator:find("^[ \t]*[=:][ \t]*$") then
      refuse('`separator` is "=" or ":", with any spaces around it')
    elseif args.section and regex.test([=[^$|^\s|\s$|[\]\r\n]]=], args.section) then
      refuse("`section` is a name on one line, without its brackets or spaces around it")
    end
    args.sign = args.separator and args.separator:match("[=:]") or "="
    if args.key and regex.test([[^$|^[\s#;\[]|[\s\\]$|[\r\n]|]] .. args.sign, args.key) then
      refuse(("`key` cannot hold %s or a line break, start with #, ; or [, or have spaces around it"):format(args.sign))
    end
    values_of(args)
  end,
  edit = function(text, args)
    local lines = edit.split(text)
    if not args.key then
      ini.remove_section(lines, args)
    else
      ini.set(lines, args, not args.present and {} or args.bare and { false } or values_of(args))
    end
    return edit.join(lines)
  end,
}
