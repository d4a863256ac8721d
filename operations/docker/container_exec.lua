local engine = require "deploy.tools.docker"
local shared = require "deploy.containers.operations"
local words_of = require "deploy.commands.words"

local FLAGS =
  { user = "--user", workdir = "--workdir", detach = "--detach", privileged = "--privileged", tty = "--tty" }

-- The variables go through a pipe, past the process list. They end at an empty line, and the call's `_stdin` follows.
local EXEC = [[variables=
while IFS= read -r line && [ "$line" ]; do variables="$variables$line
"; done
[ "$variables" ] || exec "$engine" exec "$@"
{ printf %s "$variables" | "$engine" exec --env-file=/dev/fd/3 "$@" 3<&0 <&4; } 4<&0]]

local TOKEN = [[(?s)(\\.|'[^']*'|"(?:\\.|[^"\\])*"|\s~|.)]]

--- The first thing in a string that only a shell would act on. pyinfra gives such a string to `sh -c`.
---@param command string
---@return string?
local function shell_syntax(command)
  local calls_a_shell = regex.test([[^\s*(\S*/)?(ba|da|a|z)?sh\s]], command)
  for _, token in ipairs(regex.find_all(TOKEN, command:match("^%s*(.-)%s*$"))) do
    local text = token[1]
    local found = text:find('^"') and not calls_a_shell and text:gsub("\\.", ""):match("[$`]")
      or text:match("^[|&;<>$`*\n]$")
      or text:match("^%s(~)$")
    if found then
      return found
    end
  end
end

return operation {
  summary = "Run a command in a running container.",
  details = "It runs every time, and counts as changed unless `_changed_if` or `_watch` can tell. "
    .. "The command reads `_stdin`, unless `tty` or `detach` is set.",
  example = [[docker.container_exec { container = "web", command = "nginx -s reload" }]],
  subject = "container",
  args = shared.args {
    container = { "string", required = true, doc = "Its name." },
    command = {
      "string|list",
      required = true,
      doc = "Its words, or a string of them that no shell reads. `|`, `*` and the like need quotes, `$` single ones.",
    },
    user = { "string|integer", doc = "Who it runs as." },
    workdir = { "string", doc = "The folder that it runs in." },
    env = { "table|secret", doc = "A map, or a list of `NAME=value`. Each value is one line, and may be a secret." },
    detach = { "boolean", default = false, doc = "Do not wait for it." },
    privileged = { "boolean", default = false, doc = "Give it all capabilities." },
    tty = { "boolean", default = false, doc = "Give it a terminal." },
  },
  prepare = function(args)
    shared.check_name(args, "container")
    shared.to_map(args, "env", true)
    local syntax = type(args.command) == "string" and shell_syntax(args.command --[[@as string]])
    if syntax then
      local advice = 'write { "sh", "-c", "..." } for a shell, or a list of words to pass it as it is'
      refuse(("`command` has %s, but no shell reads it; %s"):format(json.encode(syntax), advice))
    end
    args.command, args.env_lines = words_of(args.command, "command"), ""
    if #args.command == 0 then
      refuse("`command` is empty")
    end
    for name, value in pairs(args.env or {}) do
      if name:find("[%s*]") or secret.reveal(value):find("[\r\n]") then
        refuse(("%q in `env` must be a variable's name, with a value on one line"):format(name))
      end
      args.env_lines = args.env_lines .. name .. "=" .. value .. "\n"
    end
  end,
  observe = function(args)
    return { containers = facts.docker.containers(args.engine) }
  end,
  plan = function(args, seen)
    local container = seen.containers[args.container]
    if not container or container.state ~= "running" then
      missing(("the container %s %s"):format(args.container, container and "is not running" or "does not exist"))
    end
    -- Docker takes input for a terminal only from a terminal.
    local words = { not (args.tty or args.detach) and "--interactive" or nil }
    for name, flag in pairs(FLAGS) do
      shared.add_option(words, flag, args[name])
    end
    words[#words + 1] = args.container
    table.move(args.command, 1, #args.command, #words + 1, words)
    local run = engine.script(args.engine, EXEC, table.unpack(words))
    run.stdin, run.shares_stdin = args.env_lines .. "\n", true
    run.label = ("%s in %s"):format(table.concat(args.command, " "), args.container)
    return change.run { target = run.label, run = run, surely = true }
  end,
}
