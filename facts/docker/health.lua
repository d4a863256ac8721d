local engine = require "deploy.tools.docker"
local health = require "facts.docker._health"

return fact {
  summary = "How a container fares: `state`, `exit_code`, `out_of_memory`, automatic `restarts`, and when it "
    .. "`started`. False if it does not exist.",
  details = "Unless it runs and was never restarted automatically, `log` has its last lines, each after its time.",
  args = { { "string", name = "container", required = true, doc = "Its name." }, engine.argument },
  per_user = true,
  private = true,
  success_codes = {},
  command = function(container, name)
    return engine.script(name, health.FUNCTION .. 'health "$1"', container)
  end,
  parse = function(out, _, name)
    engine.check(out, name)
    return health.parse(out.stdout)
  end,
}
