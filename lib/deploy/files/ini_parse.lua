-- Reads an INI file into headings and entries, each with the lines that it takes.
local dialects = require "deploy.files.ini_dialects"

---@class IniItem
---@field first integer
---@field last integer
---@field section string?
---@field key string? Nil for a section's heading.
---@field indent string?
---@field separator string? Nil for a key that stands alone.
---@field value string? What its first line has of it.
---@field doubt integer? A line that some programs take for a part of the value above it, and others do not.

local LIKE_A_KEY = [[^\s*\w[\w./ *:@-]*(?:\[[^\]=]*\])?\s*=(?:[^=]|$)|^\s*\w[\w. -]*:(?:\s|$)]]

---@param line string
---@return string?
local function heading(line)
  return line:match("^%s*%[%s*(.-)%s*%]%s*$")
    or line:match("^%s*%[%s*(.-)%s*%]%s*[#;]")
    or line:match("^%s*%[%s*(.-)%s*%]%s+[^%s=:]")
end

---@param line string
---@param index integer
---@param signs string
---@return IniItem
local function entry(line, index, signs)
  local indent, key, separator, value = line:match("^(%s*)(.-)(%s*[" .. signs .. "][ \t]*)(.-)%s*$")
  if not key then
    indent, key = line:match("^(%s*)(.-)%s*$")
  end
  return { first = index, last = index, indent = indent, key = key, separator = separator, value = value }
end

--- Whether a line that is indented further than `item` is a part of its value, in a file of no known program.
---@param item IniItem
---@param lines Lines
---@param index integer
---@return boolean|"maybe"
local function looks_continued(item, lines, index)
  local line, above = lines[index], lines[item.last]
  if not heading(line) and not regex.test(LIKE_A_KEY, line) or above:find("[,\\]$") and item.last == index - 1 then
    return true
  end
  local next = entry(line, index, "=:")
  local is_open = item.value == "" or item.last > item.first
  local is_alike = next.separator == item.separator
  if #next.indent == #item.indent + #item.key + #item.separator and not is_alike then
    return true
  elseif item.indent == "" then
    return is_open or not is_alike and item.value:find("=") ~= nil or "maybe"
  end
  -- Files whose keys are all indented often have them uneven.
  return (is_open or not is_alike) and "maybe"
end

---@param text string
---@return boolean
local function has_open_quote(text)
  local rest = regex.replace([=["(?:\\[\s\S]|[^"\\])*"|'[^'\n]*'|;.*]=], text, "")
  return rest:find('"') ~= nil
end

--- Whether the line is a part of the value of `item`.
---@param item IniItem
---@param lines Lines
---@param index integer
---@param dialect IniDialect
---@return boolean|"maybe"
local function continues(item, lines, index, dialect)
  local line, above = lines[index], lines[item.last]
  local indent, after_backslash = line:match("^(%s*)[^%s#;]"), #above:match("\\*$") % 2 == 1
  if dialect.quotes then
    return item.last == index - 1 and has_open_quote(table.concat(lines, "\n", item.first, item.last))
  elseif dialect.backslash then
    for between = item.last + 1, index - 1 do
      after_backslash = after_backslash and dialect.skips_comments == true and lines[between]:find("^%s*[#;]") ~= nil
    end
    return after_backslash and (indent ~= nil or not dialect.skips_comments and line:find("%S") ~= nil)
  elseif not indent or dialect ~= dialects.unknown then
    return dialect.indent == true and indent ~= nil and #indent > #item.indent
  elseif #indent > #item.indent then
    return looks_continued(item, lines, index)
  elseif not after_backslash or item.last ~= index - 1 or heading(line) then
    return false
  end
  -- A backslash right after a word ends a Windows path.
  return not regex.test(LIKE_A_KEY, line) or above:find("[%s,]\\$") ~= nil and "maybe"
end

--- Headings and entries, in order.
---@param lines Lines
---@param dialect IniDialect
---@param signs string
---@return IniItem[]
return function(lines, dialect, signs)
  local items, section = {}, nil
  -- The entry that a further line would belong to. One that is itself in doubt does not take its place.
  local open
  for index, line in ipairs(lines) do
    local last = items[#items]
    local is_part = last and last.separator and continues(last, lines, index, dialect)
    if is_part == true then
      last.last = index
    elseif line:find("^%s*[^%s#;]") then
      local name = heading(line)
      local item = name and { first = index, last = index } or entry(line, index, signs)
      section = name or section
      item.section = section
      if is_part or open and open ~= last and #line:match("^%s*") > #open.indent then
        item.doubt, open.doubt = index, open.doubt or index
        last.doubt = last.doubt or is_part and index or nil
      end
      open = not name and (item.doubt and open or item) or nil
      items[#items + 1] = item
    end
  end
  return items
end
