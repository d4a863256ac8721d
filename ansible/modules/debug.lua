local engine = require "ansible.engine"
local problems = require "ansible.problems"
local values = require "ansible.values"
local variables = require "ansible.variables"

return ansible.module {
  summary = "Print a message or a variable.",
  differences = { "A plan prints what it knows too. One with a `verbosity` above 0 is skipped." },
  args = { msg = { "data" }, var = { "str" }, verbosity = { "int", default = 0 } },
  reads_only = true,
  run = function(args, task)
    if args.verbosity > 0 then
      return { skipped = true, skipped_reason = "Verbosity threshold not met." }
    end
    local value = args.msg or engine.native.data "Hello world!"
    if args.var then
      local problem, found = problems.catch(variables.compute, task.frame, args.var)
      value = problem and engine.native.data("(" .. problem.message .. ")") or values.known(found)
    end
    local text = value.kind == "text" and value:plain()
      or task:jinja("value | to_json(ensure_ascii=false)", { value = value })
    task:print(args.var and args.var .. ": " .. text or text)
    return { [args.var or "msg"] = value }
  end,
}
