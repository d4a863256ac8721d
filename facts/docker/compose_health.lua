local compose = require "deploy.tools.compose"
local engine = require "deploy.tools.docker"
local health = require "facts.docker._health"

local READ = health.FUNCTION
  .. [[names=$("$engine" container ls --all --format '{{.Names}}' "$@") || exit
for name in $names; do printf '\0%s\n' "${name%%,*}"; health "${name%%,*}" | tr -d '\000'; done]]

return fact {
  summary = "How the containers of a Compose service fare, by name, each as `docker.health` has it.",
  args = {
    { "string", name = "project", required = true, doc = "The project's name." },
    { "string", name = "service", required = true, doc = "The service's name." },
  },
  per_user = true,
  private = true,
  success_codes = {},
  command = function(project, service)
    local labels = { [compose.PROJECT] = project, [compose.SERVICE] = service, [compose.ONE_OFF] = "False" }
    local filters = {}
    for label, value in pairs(labels) do
      filters[#filters + 1] = ("--filter=label=%s=%s"):format(label, value)
    end
    return engine.script("docker", READ, table.unpack(filters))
  end,
  parse = function(out)
    engine.check(out, "docker")
    local containers = {}
    for name, text in out.stdout:gmatch("\0([^\n]+)\n([^\0]*)") do
      containers[name] = health.parse(text) or nil
    end
    return containers
  end,
}
