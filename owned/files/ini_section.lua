local edit = require "deploy.files.edit"
local ini = require "deploy.files.ini"
local removal = require "deploy.files.removal"

return removal {
  summary = "The heading of a section of an INI file, and the empty line that came with it. It stays if it has keys.",
  args = { section = { "string", required = true }, dialect = { "string" } },
  edit = function(text, args)
    local file = ini.open(text, args)
    local lines, items = file.lines, ini.section(file, args)
    for index = #items, 1, -1 do
      if items[index].key then
        return nil, "it has keys that the block did not add"
      end
      local first, last = items[index].first, items[index].last
      local is_spaced_below = (lines[last + 1] or "") == ""
      if lines[first - 1] == "" and is_spaced_below then
        first = first - 1
      elseif first == 1 and lines[last + 1] == "" then
        last = last + 1
      end
      edit.splice(lines, first, last, {})
    end
    return edit.join(lines)
  end,
}
