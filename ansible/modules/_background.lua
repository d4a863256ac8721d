-- A command with `poll: 0`, which nothing waits for. Its output and exit code go to files for `async_status`.

local background = {}

local FOLDER = '"$HOME"/.ansible_async'

--- Ansible looks at the clock only every few seconds, and `async: 1` on a reboot counts on that.
local GRACE = 10

local START = [[
mask=$(umask); umask 077; mkdir -p %s && job=$(mktemp %s/j%s.XXXXXXXX) && cat >"$job.in" || exit 1
setsid sh -c '(umask "$2"; exec timeout %d sh -c "$3") <"$1.in" >"$1.out" 2>"$1.err"
echo $? >"$1.code" && mv "$1.code" "$1.end"; rm -f "$1.in"' - "$job" "$mask" %s </dev/null >/dev/null 2>&1 &
echo "$job"]]

---@param call table The arguments with which `server.shell` would run it.
---@param task AnsibleTask
---@return table fields
function background.start(call, task)
  call.commands = START:format(FOLDER, FOLDER, "$$", math.ceil(task.async) + GRACE, quote(call.commands))
  local ran = task:call("server.shell", call)
  return {
    finished = false,
    results_file = function()
      return ran.stdout:match("[^\n]*")
    end,
    ansible_job_id = function()
      return ran.stdout:match("([^/\n]*)\n")
    end,
  }
end

--- Shell text that names a job's files, apart from their endings.
---@param id string
---@return string
function background.stem(id)
  return FOLDER .. "/" .. quote(id)
end

return background
