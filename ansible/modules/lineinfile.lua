local attributes = require "ansible.modules._attributes"
local editing = require "ansible.modules._editing"

--- Whether a line is the given one, whatever it ends in.
---@param line string
---@param wanted string
---@return boolean
local function is_same(line, wanted)
  return line:sub(1, #wanted) == wanted and not line:find("[^\r\n]", #wanted + 1) and not wanted:find("[\r\n]$")
end

--- The last of the first `count` lines that passes the test, or else the first.
---@param lines string[]
---@param test fun(line: string): any
---@param takes_first boolean?
---@param count integer?
---@return integer?
local function find(lines, test, takes_first, count)
  count = count or #lines
  for index = takes_first and 1 or count, takes_first and count or 1, takes_first and 1 or -1 do
    if test(lines[index]) then
      return index
    end
  end
end

--- The test for `regexp` or `search_string`, if there is one.
---@param args table
---@param pattern PythonPattern?
---@return (fun(line: string): any)?
local function test_of(args, pattern)
  return (pattern or args.search_string)
    and function(line)
      return pattern and pattern:search(line) or not pattern and line:find(args.search_string, 1, true)
    end
end

---@param args table
---@param pattern PythonPattern?
---@return Rule
local function removal(args, pattern)
  local is_unwanted = test_of(args, pattern) or function(line)
    return is_same(line, args.line)
  end
  return function(text)
    if not text then
      return nil, { msg = "file not present" }
    end
    local lines, kept = editing.lines(text), {}
    for _, line in ipairs(lines) do
      kept[#kept + 1] = not is_unwanted(line) and line or nil
    end
    local found = #lines - #kept
    return table.concat(kept), { found = found, msg = found > 0 and found .. " line(s) removed" or "" }
  end
end

--- Where `line` is already, and where it would go.
---@param lines string[]
---@param args table
---@param anchor PythonPattern?
---@return integer? own
---@return integer place
local function locate(lines, args, anchor)
  local beside = anchor
    and find(lines, function(line)
      return not is_same(line, args.line) and anchor:search(line)
    end, args.firstmatch)
  -- With `firstmatch`, Ansible looks no further than the anchor, and at the line after it.
  local own = find(lines, function(line)
    return is_same(line, args.line)
  end, false, args.firstmatch and beside or nil)
  if args.insertafter == "BOF" or args.insertbefore == "BOF" then
    return own, 1
  end
  return own, beside and beside + (args.insertafter and 1 or 0) or #lines + 1
end

---@param args table
---@param pattern PythonPattern?
---@param anchor PythonPattern?
---@return Rule
local function addition(args, pattern, anchor)
  local test = test_of(args, pattern)
  return function(text)
    local lines, new, place = editing.lines(text), args.line, nil
    local index = test and find(lines, test, args.firstmatch)
    if index and pattern and args.backrefs then
      new = select(2, pattern:search(lines[index], new))
    elseif not index then
      index, place = locate(lines, args, anchor)
    end
    if index then
      local old = lines[index]
      lines[index] = editing.ended(new)
      return table.concat(lines), { msg = old ~= lines[index] and "line replaced" or "" }
    elseif args.backrefs or anchor and args.insertafter and lines[place] and is_same(lines[place], new) then
      return text, { msg = "" }
    end
    local is_open = place > 1 and not lines[place - 1]:find("[\r\n]$")
    table.insert(lines, assert(place), (is_open and "\n" or "") .. new .. "\n")
    return table.concat(lines), { msg = "line added" }
  end
end

return ansible.module {
  summary = "Keep a line in a file, or out of it.",
  differences = {
    "A line that goes after a last line without a newline is not joined to it.",
    table.unpack(editing.differences),
  },
  args = attributes.args {
    path = { "path", required = true, aliases = { "dest", "destfile", "name" } },
    state = { "str", default = "present", choices = { "present", "absent" } },
    line = { "str", aliases = { "value" } },
    regexp = { "str", aliases = { "regex" } },
    search_string = { "str" },
    backrefs = { "bool" },
    insertafter = { "str" },
    insertbefore = { "str" },
    firstmatch = { "bool", default = false },
    create = { "bool", default = false },
    backup = { "bool", default = false },
    validate = { "str" },
  },
  run = function(args, task)
    editing.exclusive(args, task, "insertafter", "insertbefore")
    editing.exclusive(args, task, "regexp", "search_string")
    editing.exclusive(args, task, "backrefs", "search_string")
    local is_present, pattern = args.state == "present", editing.pattern(task, "regexp", args.regexp, true)
    if is_present and args.backrefs and not pattern then
      task:fail "`backrefs` needs `regexp`"
    elseif not args.line and (is_present or not (pattern or args.search_string)) then
      task:fail(is_present and "`state: present` needs `line`" or "give `line`, `regexp` or `search_string`")
    end
    local name = args.insertafter and "insertafter" or "insertbefore"
    local is_pattern = is_present and args[name] ~= "" and args[name] ~= "BOF" and args.insertafter ~= "EOF"
    local anchor = is_pattern and editing.pattern(task, name, args[name], true) or nil
    local rule = is_present and addition(args, pattern, anchor) or removal(args, pattern)
    local left, told = editing.file(args, task, { create = args.create or not is_present }, rule)
    return { msg = told "msg", found = told "found", rc = editing.code(left, args), backup = editing.backup(left, "") }
  end,
}
