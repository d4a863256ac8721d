local attributes = require "ansible.modules._attributes"
local editing = require "ansible.modules._editing"

--- How many lines stand before a block that the file does not have yet.
---@param lines string[]
---@param args table
---@param anchor PythonPattern?
---@return integer
local function lines_before(lines, args, anchor)
  local offset, written = args.insertafter and 1 or 0, args.insertafter or args.insertbefore
  if not anchor then
    return args.insertbefore and 0 or #lines
  elseif regex.test([[^(\(\?[a-zA-Z]+\))*\(\?[a-zA-Z]*m[a-zA-Z]*\)]], written) then
    -- With `(?m)` it is the first match in the whole text.
    local text = table.concat(lines)
    local found = anchor:search(text)
    local ahead = found and text:sub(1, args.insertafter and found[0][2] or found[0][1] - 1)
    return ahead and math.min(select(2, ahead:gsub("\n", "")) + offset, #lines) or #lines
  end
  for index = #lines, 1, -1 do
    if anchor:search(lines[index]) then
      return index - 1 + offset
    end
  end
  return #lines
end

---@param args table
---@param mark string
---@return string
local function marker_of(args, mark)
  return args.marker:gsub("{mark}", { ["{mark}"] = mark }) .. "\n"
end

---@param args table
---@param anchor PythonPattern?
---@return Rule
local function rule_of(args, anchor)
  local opening, closing = marker_of(args, args.marker_begin), marker_of(args, args.marker_end)
  local is_present = args.state == "present"
  local block = is_present and args.block ~= "" and opening .. editing.ended(args.block) .. closing or ""
  return function(text)
    if not (text or is_present) then
      return nil, { msg = ("File %s not present"):format(args.path) }
    end
    local lines, first, last = editing.any_lines(text), nil, nil
    for index, line in ipairs(lines) do
      first, last = line == opening and index or first, line == closing and index or last
    end
    if first and last then
      first, last = math.min(first, last), math.max(first, last)
    else
      last = lines_before(lines, args, anchor)
      first = last + 1
    end
    local above, below = table.concat(lines, "", 1, first - 1), table.concat(lines, "", last + 1)
    local is_parted_above = is_present and args.prepend_newline and first > 1 and lines[first - 1] ~= "\n"
    local is_parted_below = is_present and args.append_newline and below ~= "" and lines[last + 1] ~= "\n"
    above = (first > 1 and editing.ended(above) or "") .. (is_parted_above and "\n" or "")
    local new = above .. block .. (is_parted_below and "\n" or "") .. below
    local what = not text and "File created" or block == "" and "Block removed" or "Block inserted"
    return new, { msg = new == text and "" or what }
  end
end

return ansible.module {
  summary = "Keep a block of lines between two markers in a file, or out of it.",
  differences = editing.differences,
  args = attributes.args {
    path = { "path", required = true, aliases = { "dest", "destfile", "name" } },
    state = { "str", default = "present", choices = { "present", "absent" } },
    block = { "str", default = "", aliases = { "content" } },
    marker = { "str", default = "# {mark} ANSIBLE MANAGED BLOCK" },
    marker_begin = { "str", default = "BEGIN" },
    marker_end = { "str", default = "END" },
    insertafter = { "str" },
    insertbefore = { "str" },
    append_newline = { "bool", default = false },
    prepend_newline = { "bool", default = false },
    create = { "bool", default = false },
    backup = { "bool", default = false },
    validate = { "str" },
  },
  run = function(args, task)
    editing.exclusive(args, task, "insertafter", "insertbefore")
    if (args.marker_begin .. args.marker_end):find("\\", 1, true) then
      task:unsupported "a backslash in `marker_begin` or `marker_end`"
    end
    local name = args.insertafter and "insertafter" or "insertbefore"
    local is_pattern = args.insertafter ~= "EOF" and args.insertbefore ~= "BOF"
    local anchor = is_pattern and editing.pattern(task, name, args[name], true) or nil
    local left, told = editing.file(args, task, { create = args.create }, rule_of(args, anchor))
    return { msg = told "msg", rc = editing.code(left, args), backup_file = editing.backup(left) }
  end,
}
