local edit = require "deploy.files.edit"
local ini = require "deploy.files.ini"
local removal = require "deploy.files.removal"

return removal {
  summary = "The values of a key of an INI file. Values that others have added or changed stay.",
  args = {
    section = { "string" },
    key = { "string", required = true },
    separator = { "string" },
    dialect = { "string" },
    digests = { "list", required = true },
  },
  edit = function(text, args)
    local file, is_own, is_changed = ini.open(text, args), {}, false
    for _, digests in ipairs { args.digests, (args.pending or {}).digests } do
      for _, digest in ipairs(digests) do
        is_own[digest] = true
      end
    end
    local entries = ini.entries(file, args)
    for index = #entries, 1, -1 do
      local item = entries[index]
      if item.last == item.first and is_own[ini.digest(item.value)] then
        edit.remove(file.lines, item.first)
      else
        is_changed = true
      end
    end
    return edit.join(file.lines), is_changed and "its value has been changed since" or nil
  end,
}
