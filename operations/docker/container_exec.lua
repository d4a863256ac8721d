local engine = require "deploy.tools.docker"
local shared = require "operations.docker._shared"
local words_of = require "deploy.commands.words"

local FLAGS =
  { user = "--user", workdir = "--workdir", detach = "--detach", privileged = "--privileged", tty = "--tty" }

return operation {
  summary = "Run a command in a running container.",
  details = "It runs every time, and counts as changed unless `_changed_if` or `_watch` can tell." .. shared.TESTED,
  example = [[docker.container_exec { container = "web", command = "nginx -s reload" }]],
  subject = "container",
  args = shared.args {
    container = { "string", required = true, doc = "Its name." },
    command = { "string|list", required = true, doc = "Its words, or a string that is split with nothing expanded." },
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
    local words = {}
    for name, flag in pairs(FLAGS) do
      shared.add_option(words, flag, args[name])
    end
    words[#words + 1] = args.container
    table.move(args.command, 1, #args.command, #words + 1, words)
    -- The variables go through a pipe, past the process list.
    local run = engine.script(args.engine, 'cat | "$engine" exec --env-file=/dev/stdin "$@"', table.unpack(words))
    run.stdin, run.label = args.env_lines, ("%s in %s"):format(table.concat(args.command, " "), args.container)
    return change.run { target = run.label, run = run, surely = true }
  end,
}
