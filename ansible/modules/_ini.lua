-- The text that `ini_file` makes of a file.

local editing = require "ansible.modules._editing"

---@class IniSetting
---@field value string
---@field is_comment boolean

--- What the line says of the option, if it is about that.
---@param line string
---@param option string
---@return IniSetting?
local function setting_in(line, option)
  for _, start in ipairs { line:match("^[ \t]*[#;][ \t]*") or false, line:match("^[ \t]*") } do
    if start and line:sub(#start + 1, #start + #option) == option then
      local rest = line:sub(#start + #option + 1)
      local value = rest:match("^[ \t]*=[ \t]*([^\n]*)") or rest:find("^[ \t]*\n") and ""
      if value then
        return { value = value, is_comment = start:find("[#;]") ~= nil }
      end
    end
  end
end

---@param args table
---@param option string
---@param value string?
---@return string
local function spell(args, option, value)
  return option .. (value and (args.no_extra_spaces and "=" or " = ") .. value or "") .. "\n"
end

---@param list string[]
---@param wanted string
---@return integer?
local function index_of(list, wanted)
  for index, item in ipairs(list) do
    if item == wanted then
      return index
    end
  end
end

--- Whether a section's lines meet all of `section_has_values`.
---@param lines string[]
---@param conditions { option: string, values: string[] }[]
---@return boolean
local function meets(lines, conditions)
  for _, condition in ipairs(conditions) do
    local is_met = false
    for _, line in ipairs(lines) do
      local setting = setting_in(line, condition.option)
      is_met = is_met
        or setting ~= nil and (not condition.values[1] or index_of(condition.values, setting.value) ~= nil)
    end
    if not is_met then
      return false
    end
  end
  return true
end

--- The file in parts, each with its `heading`. The first is what stands above all sections.
---@param text string
---@return table[]
local function split(text)
  local parts = { { heading = "" } }
  for _, line in ipairs(editing.lines(text)) do
    if line:sub(1, 1) == "[" then
      parts[#parts + 1] = { heading = line }
    else
      table.insert(parts[#parts], line)
    end
  end
  return parts
end

---@param parts table[]
---@param args table
---@return table?
local function find_section(parts, args)
  local name = args.section and editing.trim(args.section)
  for index, part in ipairs(parts) do
    local rest = part.heading:match("^%[%s*(.*)") or ""
    local is_named = name and rest:sub(1, #name) == name and rest:find("^%s*%]", #name + 1)
    if (is_named or not name and index == 1) and meets(part, args.conditions) then
      return part
    end
  end
end

--- Drops the lines that pass the test, and says whether there were any.
---@param section string[]
---@param is_unwanted fun(line: string, index: integer): any
---@return boolean
local function remove(section, is_unwanted)
  local count, kept = #section, 0
  for index = 1, count do
    local line = section[index]
    section[index] = nil
    if not is_unwanted(line, index) then
      kept = kept + 1
      section[kept] = line
    end
  end
  return kept < count
end

--- Adds lines after the last one that is neither blank nor a comment.
---@param section string[]
---@param new string[]
local function append(section, new)
  local last = #section
  while last > 0 and section[last]:find("^[ \t]*[#;\n]") do
    last = last - 1
  end
  table.move(section, last + 1, #section, last + 1 + #new)
  table.move(new, 1, #new, last + 1, section)
end

--- Gives the option its values. A line that has one keeps it, and the other lines of the option take the rest.
---@param section string[]
---@param args table
---@return string? what What has changed.
local function set(section, args)
  local left, spare, what, has_bare = table.move(args.values, 1, #args.values, 1, {}), {}, nil, false
  ---@param index integer
  ---@param old IniSetting
  ---@param value string?
  local function put(index, old, value)
    local line = spell(args, args.option, value)
    if line ~= section[index] and not (args.ignore_spaces and not old.is_comment and old.value == (value or "")) then
      section[index], what = line, "option changed"
    end
  end
  for index, line in ipairs(section) do
    local old = setting_in(line, args.option)
    if old and (args.modify_inactive_option or not old.is_comment) then
      local place = index_of(left, old.value)
      if place then
        local is_bare = table.remove(left, place) == "" and args.allow_no_value
        put(index, old, not is_bare and old.value or nil)
        has_bare = has_bare or is_bare
      elseif not left[1] and args.allow_no_value then
        put(index, old, nil)
        has_bare = true
        break
      else
        spare[index] = old
      end
    end
  end
  if args.exclusive and not args.allow_no_value then
    for index = 1, #section do
      if spare[index] and left[1] then
        put(index, spare[index], table.remove(left, 1))
        spare[index] = nil
      end
    end
    what = remove(section, function(_, index)
      return spare[index]
    end) and "option changed" or what
  end
  local new = { not left[1] and args.allow_no_value and not has_bare and spell(args, args.option) or nil }
  for index, value in ipairs(left) do
    new[index] = spell(args, args.option, value)
  end
  append(section, new)
  return new[1] and "option added" or what
end

---@param args table
---@return table
local function new_section(args)
  local section, values = { heading = ("[%s]\n"):format(args.section) }, table.move(args.values, 1, #args.values, 1, {})
  ---@param option string
  ---@param list string[]
  local function add(option, list)
    section[#section + 1] = not list[1] and args.allow_no_value and spell(args, option) or nil
    for _, value in ipairs(list) do
      section[#section + 1] = spell(args, option, value)
    end
  end
  for _, condition in ipairs(args.conditions) do
    if condition.option ~= args.option then
      add(condition.option, condition.values)
    elseif not args.exclusive then
      for _, value in ipairs(condition.values) do
        values[#values + 1] = not index_of(values, value) and value or nil
      end
    end
  end
  if args.option then
    add(args.option, values)
  end
  return section
end

---@param parts table[]
---@param args table
---@return string? what
local function change_parts(parts, args)
  local section = find_section(parts, args)
  if args.state == "present" and not section then
    parts[#parts + 1] = new_section(args)
    return args.option and "section and option added" or "only section added"
  elseif not section or args.state == "present" then
    return section and args.option and set(section, args)
  elseif not args.option then
    section.is_removed = true
    return "section removed"
  end
  return remove(section, function(line)
    local old = setting_in(line, args.option)
    return old and not old.is_comment and (args.exclusive or index_of(args.values, old.value))
  end) and "option changed" or nil
end

--- A file that changes at all loses its byte order mark and its carriage returns.
---@param old string?
---@param args table The module's, with the lists `values` and `conditions`.
---@return string? new
---@return table fields
return function(old, args)
  local text = editing.as_text(old):gsub("^\u{FEFF}", "")
  local parts, texts = split(editing.ended(text)), {}
  local what = change_parts(parts, args)
  for _, part in ipairs(parts) do
    texts[#texts + 1] = not part.is_removed and part.heading .. table.concat(part) or nil
  end
  return (what or text:find("[^\n]$")) and table.concat(texts) or old, { msg = what or "OK" }
end
