local attributes = require "ansible.modules._attributes"
local host_paths = require "ansible.host_paths"
local paths = require "deploy.files.paths"
local stat = require "ansible.modules._stat"

--- tar looks for what it excludes at any depth. All else is named from the archive's top.
---@param patterns string[]
---@param is_anchored boolean
---@return string[]?
local function globs(patterns, is_anchored)
  local all = {}
  for _, pattern in ipairs(patterns) do
    local is_anywhere = not is_anchored and not pattern:find("^%./") or pattern:find("^%*")
    all[#all + 1] = pattern ~= "" and (is_anywhere and "**/" or "/") .. pattern:gsub("^%./", "") or nil
  end
  return all[1] and all
end

---@param args table
---@param task AnsibleTask
---@return string[]
local function options(args, task)
  local words = {}
  for word in table.concat(args.extra_opts, " "):gsub("(%-%-strip[-a-z]*) +", "%1="):gmatch("%S+") do
    if not (word:find("^%-%-strip[-a-z]*=%d+$") or word == "--no-same-owner") then
      task:unsupported(("`%s` in `extra_opts`"):format(word), "it can hold --strip-components and --no-same-owner")
    end
    words[#words + 1] = word
  end
  return words
end

---@return boolean
local function never()
  return false
end

--- The archive is kept beside what it holds, only for as long as it takes to unpack it.
---@param args table
---@param task AnsibleTask
---@param call table
---@return table result
local function from_address(args, task, call)
  local aside = { _changed_if = never, _notify = {} }
  call.src = paths.join(args.dest, ".deploy-download-" .. hash.sha256(args.src):sub(1, 16))
  local download = { src = args.src, dest = call.src, mode = "600", force = true, create_remote_dir = false }
  task:call("files.download", merge(aside, download, { insecure = not args.validate_certs }))
  local left = task:call("files.unarchive", call)
  task:call("files.file", merge(aside, { path = call.src, present = false }))
  return left
end

return ansible.module {
  summary = "Keep what a tar or zip archive holds in a folder.",
  differences = {
    "It is unpacked again for a change of content, type, link target or execute bit, but not of time, owner or mode.",
    "What is already there keeps its owner, and a folder its mode, unless the task gives them.",
    "Folders do not get a `mode` that would keep their owner out.",
    "An entry that leads out of `dest`, a device, or one in the place of something of another type is an error.",
    "The folders that lead to an entry of `include` get the archive's owner and mode.",
    "In a pattern, only a leading `*` crosses folders.",
    "An archive on the controller needs `tar` or `unzip` there too, and an address needs curl or wget on the host.",
    "The result has no `handler` or `extract_results`.",
    attributes.differences.label,
  },
  args = attributes.args {
    src = { "str", required = true },
    dest = { "path", required = true },
    remote_src = { "bool" },
    copy = { "bool" },
    creates = { "path" },
    include = { "list", default = {} },
    exclude = { "list", default = {} },
    extra_opts = { "list", default = {} },
    list_files = { "bool", default = false },
    keep_newer = { "bool", default = false, choices = { false } },
    validate_certs = { "bool", default = true },
  },
  run = function(args, task)
    if args.copy ~= nil and args.remote_src ~= nil then
      task:fail "parameters are mutually exclusive: ('copy', 'remote_src')"
    end
    local is_remote, creates = args.remote_src or args.copy == false, args.creates ~= "" and args.creates or nil
    local is_address = is_remote and args.src:find("://", 1, true)
    if creates and (is_address and task.get or stat.try)(task, facts.files.stat(creates, true)) then
      return { skipped = true, msg = ("skipped, since %s exists"):format(creates) }
    end
    args.src = is_remote and not is_address and host_paths.expand(task, args.src) or args.src
    local call = attributes.of(args, task, {
      src = is_remote and args.src or task:search("files", args.src) or task:fail("Could not find " .. args.src),
      dest = args.dest,
      remote_src = is_remote,
      creates = creates,
      include = globs(args.include, true),
      exclude = globs(args.exclude, regex.test([[\.(zip|[jwe]ar)$]], args.src)),
      extra_opts = options(args, task),
      like_tar = true,
      create_remote_dir = false,
    })
    local left = is_address and from_address(args, task, call) or task:call("files.unarchive", call)
    return attributes.fields(left, {
      dest = args.dest,
      src = args.src,
      files = args.list_files and function()
        return left.names
      end or nil,
    })
  end,
}
