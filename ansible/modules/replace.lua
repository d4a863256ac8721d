local attributes = require "ansible.modules._attributes"
local editing = require "ansible.modules._editing"

--- The pattern whose group `subsection` is the part of the file between `after` and `before`.
---@param args table
---@return string?
local function bounds_of(args)
  local after, before = args.after or "", args.before or ""
  if after .. before ~= "" then
    return ("(?s)%s(?P<subsection>.*%s)%s"):format(after, after ~= "" and before ~= "" and "?" or "", before)
  end
end

return ansible.module {
  summary = "Replace every match of a regular expression in a file.",
  differences = editing.differences,
  args = attributes.args {
    path = { "path", required = true, aliases = { "dest", "destfile", "name" } },
    regexp = { "str", required = true },
    replace = { "str", default = "" },
    after = { "str" },
    before = { "str" },
    encoding = { "str", default = "utf-8", choices = { "utf-8", "UTF-8", "utf8" } },
    backup = { "bool", default = false },
    validate = { "str" },
  },
  run = function(args, task)
    local pattern = assert(editing.pattern(task, "regexp", "(?m)" .. args.regexp, false))
    local bounds = editing.pattern(task, args.after and "after" or "before", bounds_of(args), false)
    local left, told = editing.file(args, task, { create = false }, function(text)
      ---@cast text string
      local found = bounds and bounds:search(text)
      if bounds and not found then
        return nil, { msg = "Pattern for before/after params did not match the given file" }
      end
      local first, last = table.unpack(found and found.subsection or { 1, #text })
      local part, count = pattern:substitute(text:sub(first, last), args.replace)
      local new = text:sub(1, first - 1) .. part .. text:sub(last + 1)
      return new, { msg = new ~= text and count .. " replacements made" or "" }
    end)
    return { msg = told "msg", rc = editing.code(left, args, 0), backup_file = editing.backup(left) }
  end,
}
