local specs = require "ansible.specs"
local variables = require "ansible.variables"

return ansible.module {
  summary = "Check variables against an argument specification, as is done before a role that has one.",
  args = { argument_spec = { "unevaluated" } },
  reads_only = true,
  run = function(args, task)
    local options, found = task.entry.spec or args.argument_spec and args.argument_spec.node, {}
    if not options or options.data.kind ~= "map" then
      task:unsupported "an `argument_spec` that is not written out in the task"
    end
    specs.check(options, function(name)
      local data = variables.ask(task.frame, { "variable", name })
      return data.kind ~= "nothing" and data or nil
    end, "", found)
    if found[1] then
      task:fail("the arguments are not as specified: " .. table.concat(found, "; "), { argument_errors = found })
    end
    return { msg = "The arg spec validation passed" }
  end,
}
