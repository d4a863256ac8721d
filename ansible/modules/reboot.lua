local FIND = [[for folder in %s; do [ ! -x "$folder"/%s ] || exec "$folder"/%s %s; done
echo %s >&2; exit 1]]

--- Shell text that runs the program from the first of `search_paths` that has it.
---@param args table
---@param task AnsibleTask
---@return string
local function shell_text(args, task)
  local program, rest = (args.reboot_command or ""):match("^%s*(%S+)(.*)$")
  if program and program:find("^/") then
    return args.reboot_command
  elseif not program and task:get(facts.server.os()).family == "alpine" then
    program, rest = "reboot", ""
  elseif not program then
    program, rest = "shutdown", ("-r %d %s"):format(math.max(args.pre_reboot_delay, 0) // 60, quote(args.msg))
  end
  local folders = {}
  for index, folder in ipairs(args.search_paths) do
    folders[index] = quote(folder)
  end
  local complaint = quote(program .. " is in none of `search_paths`")
  return FIND:format(table.concat(folders, " "), quote(program), quote(program), rest, complaint)
end

return ansible.module {
  summary = "Reboot the host, and wait until it is back.",
  differences = { "`test_command` must only read, since a plan runs it too.", "The result has no `elapsed`." },
  args = {
    reboot_timeout = { "int", default = 600 },
    pre_reboot_delay = { "int", default = 0 },
    post_reboot_delay = { "int", default = 0 },
    test_command = { "str" },
    msg = { "str", default = "Reboot initiated by Ansible" },
    reboot_command = { "str" },
    search_paths = { "list", default = { "/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin" } },
  },
  run = function(args, task)
    local delay = math.max(args.post_reboot_delay, 0)
    local call = { command = shell_text(args, task), delay = delay, reboot_timeout = args.reboot_timeout }
    local rebooted = task:call("server.reboot", call)
    if args.test_command then
      task:call("server.wait", { command = args.test_command, timeout = args.reboot_timeout })
    end
    return {
      rebooted = function()
        return not rebooted.failed
      end,
    }
  end,
}
