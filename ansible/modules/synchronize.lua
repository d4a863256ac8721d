local paths = require "deploy.files.paths"
local put = require "ansible.modules._put"

---@param value any
---@return AnsibleArgument
local function only(value)
  return { "bool", choices = { value } }
end

---@param args table
---@param task AnsibleTask
---@return string[]
local function flags_of(args, task)
  local flags = { "-a", args.delete and "--delete" or nil }
  for _, option in ipairs(args.rsync_opts) do
    if option:find("^%-%-exclude=.") or option == "--delete" then
      flags[#flags + 1] = option
    elseif option ~= "" then
      task:unsupported(("`%s` in `rsync_opts`"):format(option), "it can hold --exclude=PATTERN and --delete")
    end
  end
  return flags
end

--- With `delegate_to` its own host, both ends are there.
---@param args table
---@param task AnsibleTask
local function on_host(args, task)
  local source = not task.layer._on
    and (task:get(facts.files.stat(args.src)) or task:fail(args.src .. " does not exist"))
  if not source or source.type ~= "file" then
    task:unsupported("`delegate_to` with `synchronize`", "it can only copy one file on the task's own host")
  end
  put.file({ dest = args.dest, mode = source.mode }, task, { from = args.src })
end

return ansible.module {
  summary = "Keep a folder or file on the host equal to one on the controller.",
  collection = "ansible.posix",
  differences = {
    "rsync is not used. Files are compared by content, and their times and owners are not copied.",
    "All missing folders above `dest` are made.",
    "A file that holds a secret or a private key is not made readable by all.",
    "The result has no `cmd`, `rc` or `stdout_lines`.",
  },
  args = {
    src = { "str", required = true },
    dest = { "path", required = true },
    mode = { "str", default = "push", choices = { "push" } },
    delete = { "bool", default = false },
    rsync_opts = { "list", default = {} },
    archive = only(true),
    recursive = only(true),
    links = only(true),
    perms = only(true),
    copy_links = only(false),
    owner = only(false),
    group = only(false),
    times = only(false),
    -- These say only how rsync would talk to the host, and compare.
    checksum = { "bool" },
    compress = { "bool" },
    use_ssh_args = { "bool" },
    set_remote_user = only(true),
  },
  run = function(args, task)
    local flags = flags_of(args, task)
    if task.frame.keywords.delegate_to then
      on_host(args, task)
      return {}
    end
    local found = task:search("files", args.src) or task:fail(("Could not find or access '%s'"):format(args.src))
    local src, is_inside = found:gsub("/+$", ""), args.src:sub(-1) == "/"
    local source = assert(is_inside and put.source_stat(src) or controller.stat(src))
    if source.type == "file" then
      local call = { dest = args.dest, mode = source.mode }
      put.file(call, task, { content = controller.file(src), file_name = src:match("[^/]*$") })
    elseif source.type == "directory" then
      task:call("files.rsync", { src = is_inside and src .. "/" or src, dest = args.dest, flags = flags })
      local top = is_inside and args.dest or paths.join(args.dest, src:match("[^/]*$"))
      task:call("files.attributes", { path = top, mode = source.mode })
    else
      task:unsupported "a link or device as `src` of `synchronize`"
    end
    return {}
  end,
}
