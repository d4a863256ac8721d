local variables = require "ansible.variables"

return ansible.module {
  summary = "Run make, unless the targets are up to date.",
  collection = "community.general",
  differences = { "The result has no `command`, and no output if there was nothing to do." },
  args = {
    chdir = { "path", required = true },
    target = { "str" },
    targets = { "list" },
    params = { "data" },
    file = { "path" },
    jobs = { "int" },
    make = { "path" },
  },
  run = function(args, task)
    if args.target and args.targets then
      task:fail("`target` cannot go with `targets`")
    elseif args.params and args.params.kind ~= "map" then
      task:fail("`params` must be a mapping")
    end
    local words = {}
    for index, name in ipairs(args.params and args.params:keys() or {}) do
      local value = args.params:get(name)
      local text = value.kind ~= "null" and variables.compute(task.frame, "value | string", { value = value }):plain()
      words[index] = text and name .. "=" .. secret.reveal(text) or name
    end
    local ran = task:call("server.make", {
      path = args.chdir,
      targets = args.targets or args.target ~= "" and args.target or nil,
      variables = words,
      file = args.file,
      jobs = args.jobs,
      program = args.make,
    })
    local fields = { chdir = args.chdir }
    for _, name in ipairs { "target", "targets", "params", "file", "jobs" } do
      fields[name] = args[name] or ansible.null
    end
    for _, stream in ipairs { "stdout", "stderr" } do
      fields[stream] = function()
        return (ran[stream]:gsub("[\r\n]+$", ""))
      end
      fields[stream .. "_lines"] = function()
        return variables.compute(task.frame, "text.splitlines()", { text = fields[stream]() })
      end
    end
    return fields
  end,
}
