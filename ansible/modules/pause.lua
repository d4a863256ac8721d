--- Whether the controller's input is known to be no terminal.
---@return boolean
local function is_unattended()
  local input = controller.stat "/proc/self/fd/0"
  return input and input.target ~= nil and not regex.test("^/dev/(pts/|tty|console)", input.target)
end

return ansible.module {
  summary = "Wait for a while.",
  differences = {
    "It cannot be cut short, and each host waits by itself.",
    "Without `seconds` or `minutes` it is refused on a terminal. Elsewhere it goes on at once, as Ansible does.",
    "The result has no `start` or `stop`.",
  },
  args = {
    seconds = { "float" },
    minutes = { "float" },
    prompt = { "str" },
    echo = { "bool", default = true },
  },
  run = function(args, task)
    local amount, seconds = args.seconds or args.minutes, 0
    if args.seconds and args.minutes then
      task:fail "`pause` takes `seconds` or `minutes`, and not both"
    elseif not (amount or is_unattended()) then
      task:unsupported("a `pause` that waits for input", "give it `seconds`, or run with input from /dev/null")
    elseif args.prompt and not task.is_planning then
      task:print(args.prompt)
    end
    if amount then
      seconds = math.max(math.floor(amount) * (args.minutes and 60 or 1), 1)
      task:call("server.wait", { delay = seconds })
    end
    local said = ("Paused for %.1f %s"):format(
      args.seconds and seconds or seconds / 60,
      args.seconds and "seconds" or "minutes"
    )
    return { changed = false, rc = 0, stdout = said, stderr = "", delta = seconds, echo = args.echo, user_input = "" }
  end,
}
