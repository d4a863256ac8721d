-- Finds and edits the entries of an INI file by line, so that all others stay as they are.
local edit = require "deploy.files.edit"

local ini = {}

---@class IniItem
---@field first integer
---@field last integer
---@field section string?
---@field key string? Nil for a section's heading.
---@field indent string?
---@field separator string? Nil for a key that stands alone.
---@field value string?

---@param line string
---@param index integer
---@param section string?
---@param sign string
---@return IniItem
local function entry(line, index, section, sign)
  local indent, key, separator, value = line:match("^(%s*)(.-)(%s*" .. sign .. "[ \t]*)(.-)%s*$")
  if not key then
    indent, key = line:match("^(%s*)(.-)%s*$")
  end
  return {
    first = index,
    last = index,
    section = section,
    indent = indent,
    key = key,
    separator = separator,
    value = value,
  }
end

--- A value goes on after a backslash, or in lines that are indented further. Some files indent keys
--- unevenly, so a line with the sign in it goes on a value only where that had to start below its key.
---@param item IniItem?
---@param lines Lines
---@param index integer
---@param sign string
---@return boolean
local function continues(item, lines, index, sign)
  if not item or not item.separator or item.last ~= index - 1 then
    return false
  end
  local indent = lines[index]:match("^(%s*)[^%s#;]")
  local deeper = indent ~= nil and #indent > #item.indent
  return lines[index - 1]:sub(-1) == "\\" or deeper and (item.value == "" or not lines[index]:find(sign, 1, true))
end

--- Headings and entries, in order.
---@param lines Lines
---@param sign string
---@return IniItem[]
local function parse(lines, sign)
  local items, section = {}, nil
  for index, line in ipairs(lines) do
    local heading = line:match("^%s*%[%s*(.-)%s*%]%s*$") or line:match("^%s*%[%s*(.-)%s*%]%s*[#;]")
    if not heading and continues(items[#items], lines, index, sign) then
      items[#items].last = index
    elseif heading then
      section = heading
      items[#items + 1] = { first = index, last = index, section = section }
    elseif line:find("^%s*[^%s#;]") then
      items[#items + 1] = entry(line, index, section, sign)
    end
  end
  return items
end

--- The comments after a section's last entry stay, since they may introduce the next.
---@param lines Lines
---@param args table
function ini.remove_section(lines, args)
  local items, last = parse(lines, args.sign), nil
  for index = #items, 1, -1 do
    local item = items[index]
    last = item.section == args.section and (last or item.last) or nil
    if last and not item.key then
      edit.splice(lines, item.first, last, {})
      last = nil
    end
  end
end

--- Where a new entry goes, after adding its section if that is missing, and the entry whose layout it copies.
---@param lines Lines
---@param items IniItem[]
---@param section string?
---@return integer position
---@return IniItem? model
local function make_place(lines, items, section)
  local position, model, any
  for _, item in ipairs(items) do
    local is_model = item.separator and item.value ~= ""
    any = is_model and item or any
    if item.section == section then
      position, model = item.last + 1, is_model and item or model
    end
  end
  if not position and section then
    local gap = #lines > 0 and lines[#lines]:find("%S")
    edit.splice(lines, #lines + 1, #lines, gap and { "", "[" .. section .. "]" } or { "[" .. section .. "]" })
    position = #lines + 1
  end
  return position or items[1] and items[1].first or #lines + 1, model or any
end

--- Leaves exactly these values for `args.key`. False is the key alone.
---@param lines Lines
---@param args table
---@param values (string|false)[]
function ini.set(lines, args, values)
  local items, own = parse(lines, args.sign), {}
  for _, item in ipairs(items) do
    own[#own + 1] = item.section == args.section and item.key == args.key and item or nil
  end
  ---@param value string|false
  ---@param model IniItem?
  ---@return string
  local function written(value, model)
    local separator = args.separator or model and model.separator or "="
    return (model and model.indent or "") .. args.key .. (value and separator .. value or "")
  end
  if #values > #own then
    local position, model = make_place(lines, items, args.section)
    position, model = own[1] and own[#own].last + 1 or position, own[#own] or model
    for index = #values, #own + 1, -1 do
      edit.insert(lines, position, written(values[index], model))
    end
  end
  for index = #own, 1, -1 do
    local item = own[index]
    if values[index] ~= (item.value or false) or item.last > item.first then
      edit.splice(lines, item.first, item.last, { values[index] ~= nil and written(values[index], item) or nil })
    end
  end
end

return ini
