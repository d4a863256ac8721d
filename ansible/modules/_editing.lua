-- What the modules that edit a file share: lines with their endings, Python's patterns, and the call of `files.edit`.

local attributes = require "ansible.modules._attributes"
local engine = require "ansible.engine"
local host_paths = require "ansible.host_paths"
local problems = require "ansible.problems"

local editing = {}

--- For a module's `differences`.
editing.differences = {
  attributes.differences.backup,
  attributes.differences.label,
  attributes.differences.validate,
  "A file in UTF-16, a compressed one, or one whose lines end in CR alone is not changed; the task fails.",
  "`attributes` is refused; set them in a `file` task.",
  "The result's `msg` does not speak of a change of owner or mode.",
}

---@class PythonPattern
---@field search fun(self: PythonPattern, text: string, template: string?): table<integer|string, integer[]>?, string?
---@field substitute fun(self: PythonPattern, text: string, template: string): string, integer

---@param task AnsibleTask
---@param name string The argument that it is from.
---@param pattern string?
---@param is_for_bytes boolean Otherwise it is for text, in which `\w` and the like know all of Unicode.
---@return PythonPattern?
function editing.pattern(task, name, pattern, is_for_bytes)
  if not pattern then
    return nil
  end
  local problem, compiled = problems.catch(engine.native.pattern, pattern, is_for_bytes)
  if problem then
    task:fail(("`%s`: %s"):format(name, problem.message))
  end
  -- A search runs inside the operation, where a bad replacement or a search without end must fail only the task.
  local methods = {}
  for _, method in ipairs { "search", "substitute" } do
    methods[method] = function(_, text, template)
      local fault, first, second = problems.catch(compiled[method], compiled, text, template)
      if fault then
        refuse(("`%s`: %s"):format(name, fault.message))
      end
      return first, second
    end
  end
  return methods
end

--- Fails the task if it has more than one of these arguments.
---@param args table
---@param task AnsibleTask
---@param ... string
function editing.exclusive(args, task, ...)
  local given = {}
  for _, name in ipairs { ... } do
    given[#given + 1] = args[name] ~= nil and name or nil
  end
  if given[2] then
    task:fail(("`%s` cannot be given together"):format(table.concat(given, "` and `")))
  end
end

--- Each line with its newline, which the last may lack.
---@param text string?
---@return string[]
function editing.lines(text)
  local lines = {}
  for line in (text or ""):gmatch("[^\n]*\n?") do
    lines[#lines + 1] = line ~= "" and line or nil
  end
  return lines
end

--- The same where a carriage return alone ends a line too.
---@param text string?
---@return string[]
function editing.any_lines(text)
  local lines = {}
  for line in (text or ""):gmatch("[^\r\n]*\r?\n?") do
    lines[#lines + 1] = line ~= "" and line or nil
  end
  return lines
end

--- With a newline for each CRLF and each carriage return, as Python reads a text file.
---@param text string?
---@return string
function editing.as_text(text)
  return ((text or ""):gsub("\r\n?", "\n"))
end

---@param text string
---@return string
function editing.ended(text)
  return text:sub(-1) == "\n" and text or text .. "\n"
end

---@param text string
---@return string
function editing.trim(text)
  return text:match("^%s*(.*%S)") or ""
end

---@param text string
---@return string[]
function editing.words(text)
  local words = {}
  for word in text:gmatch("%S+") do
    words[#words + 1] = word
  end
  return words
end

--- A function from a file's text, or nil, to what `files.edit` takes, and the result's fields that tell what it did.
---@alias Rule fun(text: string?): string|false|nil, table?

--- Edits a file by a rule.
---@param task AnsibleTask
---@param call table For `files.edit`, or without a `path` for `crontab.edit`.
---@param rule Rule
---@return table left The call's result.
---@return fun(name: string): function told Makes a field of the task's result from the rule's.
function editing.call(task, call, rule)
  -- The rule also sees texts that the host never has, so its words are kept by the text that it got and that it made.
  local by_old, by_new = {}, {}
  local function edit(old)
    local new, fields = rule(old)
    if task.is_result_used then
      by_old[old and hash.sha256(old) or ""] = fields
      if new ~= nil and new ~= old then
        by_new[new and hash.sha256(new) or ""] = fields
      end
    end
    return new
  end
  local own = merge({ edit = edit, with = task.args, may_repeat = true }, call)
  if call.path then
    own.path, own.backup, own.protect_secrets =
      host_paths.expand_home(task, call.path), call.backup and "~" or nil, false
  end
  local left = task:call(call.path and "files.edit" or "crontab.edit", own)
  -- A dry run's result has no fields of the operation's.
  local tried
  if task.check_mode and task.is_result_used then
    local old = task:get(call.path and facts.files.content(own.path) or facts.crontab.crontab(call.user))
    tried = old and hash.sha256(call.path and old or old.text)
  end
  return left,
    function(name)
      return function()
        local digest = tried or left.sha256 or ""
        return (left.changed and by_new[digest] or by_old[digest] or {})[name]
      end
    end
end

--- The same for a module with `path`, the file's attributes, and perhaps `validate` and `backup`.
---@param args table
---@param task AnsibleTask
---@param call table
---@param rule Rule
---@return table left
---@return fun(name: string): function told
function editing.file(args, task, call, rule)
  local own = { path = args.path, validate = attributes.validate(args, task) }
  return editing.call(task, attributes.of(args, task, merge(own, call)), rule)
end

--- The field `rc`, by which roles tell a missing file from other failures.
---@param left table
---@param args table
---@param otherwise integer? For a task that has not failed.
---@return function
function editing.code(left, args, otherwise)
  return function()
    if left.failed then
      return left.error:find(args.path .. " does not exist", 1, true) and 257 or nil
    end
    return otherwise
  end
end

--- The field that names the backup.
---@param left table
---@param otherwise any
---@return function
function editing.backup(left, otherwise)
  return function()
    return left.changed and left.backup or otherwise
  end
end

return editing
