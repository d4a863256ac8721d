local background = require "ansible.modules._background"
local command = require "ansible.modules._command"

local READ = [[
job=%s; [ -e "$job" ] || exit 3
[ -e "$job.end" ] || exit 4
cat "$job.end" "$job.out" && cat "$job.err" >&2]]
local REMOVE = 'job=%s; rm -f "$job" "$job.out" "$job.err" "$job.end"'

---@return boolean
local function never()
  return false
end

return ansible.module {
  summary = "Tell whether a command with `poll: 0` has ended, and give its result.",
  differences = { "It knows only the jobs that deploy started, and is not reported as a change." },
  args = { jid = { "str", required = true }, mode = { "str", default = "status", choices = { "status", "cleanup" } } },
  run = function(args, task)
    local stem, fields = background.stem(args.jid), { ansible_job_id = args.jid, started = true, finished = true }
    local found = not args.jid:find("/") and task:get(facts.server.output(READ:format(stem)))
    if not found or found.exit_code ~= 0 and found.exit_code ~= 4 then
      return task:fail("could not find job", fields)
    elseif args.mode == "cleanup" then
      task:call("server.shell", { commands = REMOVE:format(stem), _changed_if = never })
      return { ansible_job_id = args.jid }
    elseif found.exit_code == 4 then
      fields.finished = false
      return fields
    end
    local code, stdout = found.stdout:match("^(%d+)\n(.*)$")
    local ran = { executed = true, exit_code = tonumber(code), stdout = stdout, stderr = found.stderr }
    for name, field in pairs(command.fields_of(ran, { strip_empty_ends = true })) do
      fields[name] = field()
    end
    fields.failed = ran.exit_code ~= 0
    return fields
  end,
}
