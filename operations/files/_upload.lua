-- What `files.put` and `files.template` share: content from the controller, to `dest`.
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"

--- `dest` may be a folder, in which the file takes its source's name. In pyinfra and Ansible `force` leaves it at
--- that, so it replaces a folder only if the call says what becomes of it.
---@param args table
---@return string?
local function inside(args)
  local replaces_folder = args.force and (args.force_backup_dir or not args.force_backup) and args.dest:sub(-1) ~= "/"
  return args.file_name and not replaces_folder and paths.join(args.dest, args.file_name) or nil
end

--- `definition.prepare` sets `args.content`, and `args.file_name` if it has one.
---@param definition table
---@return Operation
return function(definition)
  local prepare = definition.prepare
  definition.subject = "dest"
  definition.args.dest = { "path", required = true, doc = "The file on the host, or a folder to put it in." }
  definition.args.force = {
    "boolean",
    doc = "true replaces something of another type at the path. A folder that the file of `src` can go into is "
      .. "replaced only with `force_backup_dir` or `force_backup = false`. "
      .. "With false, a file that differs is an error.",
  }
  definition.args.validate, definition.args.backup = paths.validate, paths.backup
  definition.args = paths.args(definition.args)
  definition.prepare = function(args)
    paths.check_validate(args)
    prepare(args)
    if args.dest:sub(-1) == "/" then
      args.dest, args.file_name = inside(args) or refuse("`dest` ends in /, so it names no file"), nil
    end
    return args
  end
  definition.observe = function(args, seen)
    local observed = paths.observe(args.dest, args, seen, "sha256")
    if seen.at and seen.at.target.type == "directory" and inside(args) then
      observed.inside = paths.look(assert(inside(args)), "sha256", args.backup)
    end
    return observed
  end
  definition.exists = function(_, seen)
    return (seen.inside or seen.at).target.type == "file"
  end
  definition.plan = function(args, seen)
    local path, at = seen.inside and inside(args) or args.dest, seen.inside or seen.at
    -- In Ansible this keeps a file that is there, and in pyinfra it does not.
    if
      args.force == false
      and args.content
      and at.target.type == "file"
      and at.target.sha256 ~= args.content.sha256
    then
      local advice = 'leave `force` out to replace it, or write `_create_only = "content"` to keep it'
      refuse(("%s differs, and `force = false` may or may not be meant to keep it; %s"):format(path, advice))
    end
    return paths.file(path, at, args.content, args, seen)
  end
  definition.owns = function(args, seen)
    local list =
      resources.path((seen.inside or seen.at).target, { type = "file", sha256 = (args.content or {}).sha256 })
    -- Under `_create_only` the content is someone else's by now.
    list[#list].found = nil
    return list
  end
  return operation(definition)
end
