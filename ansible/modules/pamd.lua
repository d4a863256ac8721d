local editing = require "ansible.modules._editing"

local TYPES = { "account", "-account", "auth", "-auth", "password", "-password", "session", "-session" }
local RULE = [[(-?(?:auth|account|session|password))\s+(\[.*\]|\S*)\s+(\S*)\s*(.*)]]
local RESULTS = "success|(open|symbol|service|system|buf|auth|session|cred|conv|authtok|authtok_recover)_err"
  .. "|cred_(insufficient|unavail|expired)|authinfo_unavail|(user|module)_unknown|maxtries|new_authtok_reqd"
  .. "|no_module_data|authtok_(lock_busy|disable_aging|expired)|try_again|ignore|abort|bad_item|conv_again|incomplete"
  .. "|perm_denied|acct_expired|default"
local CONTROL = ([=[^(required|requisite|sufficient|optional|include|substack|definitive|\[(%s)\])$]=]):format(
  ("( ?(%s)=(ignore|bad|die|ok|done|reset|[0-9]+))+"):format(RESULTS)
)
local MARK = "# Updated by Ansible"

--- A line of a service's file. Any but a rule has only its `text`.
---@class PamLine
---@field text string?
---@field type string?
---@field control string?
---@field path string?
---@field arguments string[]?

---@param control string
---@return string
local function tidy(control)
  return control:find("^%[") and "[" .. control:gsub(" = ", "="):gsub("[][]", "") .. "]" or control
end

--- The words of the texts. Brackets keep theirs together.
---@param texts string[]
---@return string[]
local function arguments_in(texts)
  local words = {}
  for _, text in ipairs(texts) do
    for _, found in ipairs(regex.find_all([=[\[.*\]|\S+]=], text)) do
      words[#words + 1] = found[0]:gsub("%s*=%s*", "=")
    end
  end
  return words
end

---@param line string
---@return PamLine
local function parse(line)
  if not line:find("%S") or line:find("^%s*#") or line:find("^%s*@include") then
    return { text = line }
  end
  local found = regex.match(RULE, line) or refuse("this line is no rule of PAM: " .. line)
  return { type = found[1], control = tidy(found[2]), path = found[3], arguments = arguments_in { found[4] } }
end

---@param line PamLine
---@return string
local function spell(line)
  return line.text
    or table.concat({ ("%-11s%s"):format(line.type, line.control), line.path, table.unpack(line.arguments) }, " ")
end

---@param line PamLine?
---@param other PamLine
---@return boolean
local function is_like(line, other)
  return line ~= nil and line.type == other.type and line.control == other.control and line.path == other.path
end

--- A rule's arguments as the state leaves them.
---@param old string[]
---@param given string[]
---@param state string
---@return string[]
local function arguments_for(old, given, state)
  local new, by_name, has = {}, {}, {}
  for _, word in ipairs(given) do
    by_name[state == "args_present" and word:match("^[^=]*=") or word] = word
  end
  for _, word in ipairs(old) do
    local name = state == "args_present" and word:match("^[^=]*=") or word
    has[name] = true
    new[#new + 1] = not by_name[name] and word or state == "args_present" and by_name[name] or nil
  end
  for _, pattern in ipairs(state == "args_present" and { "^[^=]*$", "^[^=]*=" } or {}) do
    for _, word in ipairs(given) do
      local name = word:match(pattern)
      if name and not has[name] then
        new[#new + 1], has[name] = by_name[name], true
      end
    end
  end
  return new
end

--- The nearest line in a direction that is neither blank nor a comment.
---@param lines PamLine[]
---@param index integer
---@param step integer
---@return PamLine?
local function neighbour(lines, index, step)
  repeat
    index = index + step
  until not (lines[index] and lines[index].text and not lines[index].text:find("^%s*@"))
  return lines[index]
end

--- What takes the place of a rule that the task names, if it is not right.
---@param lines PamLine[]
---@param index integer
---@param args table
---@return PamLine[]?
local function replacement(lines, index, args)
  local old, given = lines[index], arguments_in(args.module_arguments or {})
  local new =
    { type = args.new_type, control = args.new_control and tidy(args.new_control), path = args.new_module_path }
  if args.state == "absent" then
    return {}
  elseif args.state == "before" or args.state == "after" then
    new.arguments = given
    local is_there = is_like(neighbour(lines, index, args.state == "before" and -1 or 1), new)
    return not is_there and (args.state == "before" and { new, old } or { old, new }) or nil
  elseif args.state == "updated" then
    new = merge(old, new)
    new.arguments = args.module_arguments and given or old.arguments
  else
    new = merge(old)
    new.arguments = arguments_for(assert(old.arguments), given, args.state)
  end
  return spell(new) ~= spell(old) and { new } or nil
end

---@param args table
---@return Rule
local function rule_of(args)
  local wanted = { type = args.type, control = args.control, path = args.module_path }
  return function(text)
    local lines, written, count = {}, {}, 0
    for index, line in ipairs(editing.lines(editing.as_text(text))) do
      lines[index] = parse(line:match("[^\n]*"))
    end
    for index, line in ipairs(lines) do
      local others = is_like(line, wanted) and replacement(lines, index, args)
      count = count + (others and 1 or 0)
      for _, each in ipairs(others or { line }) do
        if each.control and not regex.test(CONTROL, each.control) then
          refuse(("%s is no control of PAM; see pam.conf(5)"):format(each.control))
        end
        written[#written + 1] = spell(each)
      end
    end
    if count == 0 then
      return nil, { change_count = 0 }
    end
    if #written <= 1 then
      table.insert(written, 1, "")
    elseif written[2]:sub(1, #MARK) == MARK then
      table.remove(written, 2)
    end
    table.insert(written, 2, MARK .. os.date("! - %Y-%m-%dT%H:%M:%S.000000"))
    return table.concat(written, "\n") .. "\n", { change_count = count }
  end
end

return ansible.module {
  summary = "Change, add or remove a rule in a service's file of `/etc/pam.d`.",
  collection = "community.general",
  differences = {
    editing.differences[1],
    "The comment that marks the file has the time of the run's start, in UTC.",
    "`state: after` keeps the comments and blank lines that follow the rule.",
    "`state: args_present` adds words in the order given, where Ansible's order is random.",
  },
  args = {
    name = { "str", required = true },
    path = { "path", default = "/etc/pam.d" },
    state = {
      "str",
      default = "updated",
      choices = { "absent", "before", "after", "args_absent", "args_present", "updated" },
    },
    type = { "str", required = true, choices = TYPES },
    control = { "str", required = true },
    module_path = { "str", required = true },
    new_type = { "str", choices = TYPES },
    new_control = { "str" },
    new_module_path = { "str" },
    module_arguments = { "list" },
    backup = { "bool", default = false },
  },
  run = function(args, task)
    if
      (args.state == "before" or args.state == "after")
      and not (args.new_type and args.new_control and args.new_module_path)
    then
      task:fail(("`state: %s` needs `new_type`, `new_control` and `new_module_path`"):format(args.state))
    elseif args.state:find("^args_") and not args.module_arguments then
      task:fail(("`state: %s` needs `module_arguments`"):format(args.state))
    elseif args.state == "args_present" and ("," .. table.concat(args.module_arguments, ",")):find(",%[") then
      task:fail "`state: args_present` cannot take an argument in brackets; use `state: updated`"
    end
    local call = { path = args.path .. "/" .. args.name, create = false, backup = args.backup }
    local left, told = editing.call(task, call, rule_of(args))
    return { change_count = told "change_count", backupdest = editing.backup(left, "") }
  end,
}
