-- What `command`, `shell`, `raw` and `script` share: running shell text, and its result.

local background = require "ansible.modules._background"

local command = {}

command.options =
  { "creates", "removes", "chdir", "executable", "warn", "stdin", "stdin_add_newline", "strip_empty_ends" }

---@param own table<string, AnsibleArgument>
---@return table<string, AnsibleArgument>
function command.args(own)
  own.chdir, own.creates, own.removes = { "path" }, { "path" }, { "path" }
  own.stdin, own.stdin_add_newline = { "secret" }, { "bool", default = true }
  own.strip_empty_ends = { "bool", default = true }
  return own
end

command.ANY_CODE = {}
for code = 0, 255 do
  command.ANY_CODE[code + 1] = code
end

---@param text string
---@return Data
local function lines_of(text)
  local lines = {}
  for line in text:gsub("\r\n?", "\n"):gsub("[^\n]$", "%0\n"):gmatch("(.-)\n") do
    lines[#lines + 1] = line
  end
  return ansible.list(lines)
end

---@param text string
---@return string
local function without_line_ends(text)
  local last = #text
  while text:find("^[\r\n]", last) and last > 0 do
    last = last - 1
  end
  return text:sub(1, last)
end

---@param ran table A call's result, or a fact's value.
---@param args table
---@return table
function command.fields_of(ran, args)
  local fields = {}
  for _, stream in ipairs { "stdout", "stderr" } do
    fields[stream] = function()
      local text = ran[stream]
      if stream == "stdout" and (args.creates or args.removes) and not ran.executed and not ran.failed then
        local why = args.creates and args.creates .. " exists" or args.removes .. " does not exist"
        return "skipped, since " .. why
      end
      return args.strip_empty_ends and without_line_ends(text) or text
    end
    fields[stream .. "_lines"] = function()
      return lines_of(fields[stream]())
    end
  end
  function fields.rc()
    return ran.exit_code or ran.failed and 1 or 0
  end
  function fields.changed()
    return ran.executed
  end
  function fields.msg()
    return (ran.exit_code or 0) ~= 0 and "non-zero return code" or ""
  end
  return fields
end

--- Whether the task says that it only reads, so that a plan may run it.
---@param args table
---@param task AnsibleTask
---@return boolean
local function only_reads(args, task)
  local own = task.entry.keywords
  local is_plain = not (
    args.creates
    or args.removes
    or args.stdin
    or args.input
    or own["until"]
    or own.retries
    or own.async
  )
  return is_plain and task.check_mode == false and task.is_unchanging == true and not task.layer._run_once
end

local reads = 0

---@param text string|Secret Shell text.
---@param args table The module's, and perhaps content as `input`.
---@param task AnsibleTask
---@return table fields
function command.run(text, args, task)
  if task.check_mode then
    local fields = { msg = "Command would have run if not in check mode", rc = 0, stdout = "", stderr = "" }
    if not (args.creates or args.removes) then
      fields.skipped = true
      return fields
    end
    task:call(
      "server.shell",
      { commands = "true", creates = args.creates, removes = args.removes, _chdir = args.chdir }
    )
    return fields
  end
  local call = { commands = text, creates = args.creates, removes = args.removes, _chdir = args.chdir }
  if secret.is(text) then
    call.commands, call._env = 'eval "$SECRET_COMMAND"', { SECRET_COMMAND = text }
  end
  if only_reads(args, task) then
    reads = reads + 1
    local ran = task:get_with({ _chdir = call._chdir, _env = call._env }, facts.server.output(call.commands, reads))
    ran.executed, ran.failed = true, false
    local fields = command.fields_of(ran, args)
    fields.failed = ran.exit_code ~= 0
    return fields
  end
  call._stdin = args.input or args.stdin and args.stdin .. (args.stdin_add_newline and "\n" or "")
  if task.async and not task.polls then
    return background.start(call, task)
  end
  call._success_exit_codes = task.judges_failure and command.ANY_CODE or nil
  local ran = task:call("server.shell", call)
  local fields = command.fields_of(ran, args)
  fields.failed = task.judges_failure and function()
    return fields.rc() ~= 0
  end or nil
  return fields
end

--- Shell text that has another shell run `text`, if one is named.
---@param text string|Secret
---@param shell string?
---@return string|Secret
function command.in_shell(text, shell)
  local line = shell and ("exec %s -c %s"):format(quote(shell), quote(secret.reveal(text)))
  return line and (secret.is(text) and secret.wrap(line) or line) or text
end

return command
