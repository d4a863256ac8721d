-- The text that `mount` makes of an fstab.

local editing = require "ansible.modules._editing"

local fstab = {}

---@param field string
---@return string
local function escape(field)
  return (field:gsub("[\\ &]", { ["\\"] = "\\134", [" "] = "\\040", ["&"] = "\\046" }))
end

--- The line's fields, if it is the task's entry. Swap areas share their path, so their device counts too. Only a line
--- of all six fields and no comment is ever removed.
---@param line string
---@param args table
---@param is_removal boolean
---@return string[]?
local function own_fields(line, args, is_removal)
  local fields = editing.words(is_removal and not line:find("^%s*#") and line or line:match("^[^#]*"))
  local is_swap = args.path == "none" and fields[3] == "swap"
  local is_other = is_swap and args.src and fields[1] ~= escape(args.src)
  local is_entry = #fields <= 6 and #fields >= (is_removal and 6 or 4)
  return is_entry and fields[2] == escape(args.path) and not is_other and fields or nil
end

--- The text with the entry, or nil if that is right.
---@param text string?
---@param args table
---@return string?
function fstab.with(text, args)
  local wanted = { args.src, args.path, args.fstype, args.opts, args.dump, args.passno }
  for index, field in ipairs(wanted) do
    wanted[index] = escape(field)
  end
  local entry, lines, is_there, has_changed =
    table.concat(wanted, " "), editing.lines(editing.as_text(text)), false, false
  for index, line in ipairs(lines) do
    local fields = own_fields(line, args, false)
    lines[index], is_there = editing.ended(line), is_there or fields ~= nil
    if fields and table.concat(fields, " ") ~= entry then
      lines[index], has_changed = entry .. "\n", true
    end
  end
  return (has_changed or not is_there) and table.concat(lines) .. (is_there and "" or entry .. "\n") or nil
end

--- The text without the entry, or nil if it has none.
---@param text string?
---@param args table
---@return string?
function fstab.without(text, args)
  local lines, kept = editing.lines(editing.as_text(text)), {}
  for _, line in ipairs(lines) do
    kept[#kept + 1] = not own_fields(line, args, true) and line or nil
  end
  return #kept < #lines and table.concat(kept) or nil
end

return fstab
