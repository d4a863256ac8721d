-- What `copy`, `template` and `assemble` share: putting one file at `dest`.

local attributes = require "ansible.modules._attributes"

local put = {}

local LARGEST_SUMMED = 16 << 20

put.differences = {
  attributes.differences.backup,
  attributes.differences.validate,
  attributes.differences.hard_links,
  "The result has no `md5sum`, nor the `checksum` of a file above 16 MiB or from the host.",
}

---@param own table<string, AnsibleArgument>
---@return table<string, AnsibleArgument>
function put.args(own)
  own.dest, own.backup, own.validate = { "path", required = true }, { "bool", default = false }, { "str" }
  return attributes.args(own)
end

--- What is at a path on the controller, with links followed.
---@param path string
---@return ControllerStat|false
function put.source_stat(path)
  for _ = 1, 40 do
    local stat = controller.stat(path)
    if not (stat and stat.target) then
      return stat
    end
    path = stat.target:find("^/") and stat.target or path:match("^.*/") .. stat.target
  end
  return false
end

---@class PutSource
---@field content Content|string|Secret|nil
---@field from string? A file on the host, in place of `content`.
---@field file_name string? Its name, if `dest` is a folder.
---@field mode string? What `mode: preserve` stands for.
---@field dest string? In place of the task's. Its folders are made if they are missing.

---@param args table
---@param task AnsibleTask
---@param source PutSource
---@return table fields
function put.file(args, task, source)
  local dest, makes_folders = source.dest or args.dest, source.dest ~= nil or args.dest:sub(-1) == "/"
  if args.mode == "preserve" and not source.mode then
    task:fail "`mode: preserve` needs a file as `src`"
  end
  local left = attributes.call(args, task, "files.put", {
    dest = dest,
    content = source.content,
    from = source.from,
    file_name = not source.dest and (source.file_name or source.from and source.from:match("[^/]*$")) or nil,
    mode = args.mode == "preserve" and source.mode or nil,
    follow = args.follow == true,
    validate = attributes.validate(args, task),
    protect_secrets = false,
    create_remote_dir = makes_folders,
    parents_mode = attributes.mode(args.directory_mode, task) or true,
    _create_only = args.force == false and { "content", "from", "user", "group", "mode" } or nil,
  })
  return attributes.fields(left, {
    dest = function()
      return left.path
    end,
    path = function()
      return not left.changed and left.path or nil
    end,
    backup_file = args.backup and function()
      return left.changed and left.backup or nil
    end or nil,
    checksum = source.content and function()
      local content = fs.content(source.content)
      return content.size <= LARGEST_SUMMED and hash.sha1(content:text()) or nil
    end,
  })
end

return put
