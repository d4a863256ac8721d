return ansible.module {
  summary = "Make a private file or folder with a new name.",
  differences = { "The result has only `path` and `state`." },
  args = {
    state = { "str", default = "file", choices = { "file", "directory" } },
    path = { "path" },
    prefix = { "str", default = "ansible." },
    suffix = { "str", default = "" },
  },
  run = function(args, task)
    local call =
      { parent = args.path, directory = args.state == "directory", prefix = args.prefix, suffix = args.suffix }
    local made = task:call("files.temporary", call)
    return {
      state = args.state,
      path = function()
        return made.path
      end,
    }
  end,
}
