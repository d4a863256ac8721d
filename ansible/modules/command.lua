local command = require "ansible.modules._command"

--- `sh` would run its own, which may differ from the program.
local BUILT_IN =
  " alias cd command echo exit export false kill printf pwd read set test true type ulimit umask wait [ . "

--- As one word of shell text. Ansible fills in `~` and the variables that are set, and leaves any other as it is.
---@param word string
---@param expands boolean
---@return string
local function shell_word(word, expands)
  local parts, place = {}, 1
  local home = expands and (word:match("^~[%w_.-]*/") or word:match("^~[%w_.-]*$"))
  if home then
    parts[1], place = home, #home + 1
  end
  while expands do
    local start, finish, written = word:find("%$({?[%a_][%w_]*}?)", place)
    if not start then
      break
    end
    local name = written:match("^{([%w_]+)}$") or written:match("^[%w_]+")
    finish = written:sub(1, 1) == "{" and finish or start + #name
    local literal = word:sub(start, finish)
    parts[#parts + 1] = start > place and quote(word:sub(place, start - 1)) or nil
    parts[#parts + 1] = name and ('"$(printenv %s || echo %s)"'):format(name, quote(literal)) or quote(literal)
    place = finish + 1
  end
  parts[#parts + 1] = (place <= #word or word == "") and quote(word:sub(place)) or nil
  return table.concat(parts)
end

---@param words string[]
---@param expands boolean
---@return string
local function shell_text(words, expands)
  local quoted = { (BUILT_IN:find(" " .. words[1] .. " ", 1, true) or words[1]:find("=")) and "exec" or nil }
  for _, word in ipairs(words) do
    quoted[#quoted + 1] = shell_word(word, expands)
  end
  return table.concat(quoted, " ")
end

return ansible.module {
  summary = "Run a program, with no shell between.",
  differences = { "The result has no `start`, `end` or `delta`. It is `changed` even if the program is not there." },
  free_form = "cmd",
  options = command.options,
  runs_in_background = true,
  args = command.args {
    cmd = { "secret" },
    argv = { "list" },
    expand_argument_vars = { "bool", default = true },
  },
  run = function(args, task)
    if (args.cmd == nil) == (args.argv == nil) then
      task:fail "`command` needs either its text or `argv`"
    end
    local words = args.argv or shlex.split(secret.reveal(args.cmd)) or task:fail "a quote in the command is not closed"
    local text = shell_text(words[1] and words or task:fail "no command given", args.expand_argument_vars)
    local is_secret = secret.is(args.cmd) or task.has_revealed
    local fields = command.run(is_secret and secret.wrap(text) or text, args, task)
    local code, complaint = fields.rc, fields.stderr
    -- Ansible gives the error's number for a program that is not there.
    fields.rc = type(code) == "function"
        and function()
          return code() == 127 and complaint():find(words[1] .. ": not found", 1, true) and 2 or code()
        end
      or code
    fields.cmd = not is_secret and words or nil
    return fields
  end,
}
