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

---@param args table
---@param seen table
---@return Content|{ from: string, sha256: string }|nil
local function content_of(args, seen)
  if not args.from then
    return args.content
  elseif not seen.source.type then
    missing(args.from .. " does not exist")
  elseif seen.source.type ~= "file" then
    refuse(("%s is a %s, not a file"):format(args.from, seen.source.type))
  end
  return { from = args.from, sha256 = seen.source.sha256 }
end

--- `definition.prepare` sets `args.content` or `args.from`, and `args.file_name` if it has one.
---@param definition table
---@return Operation
return function(definition)
  local prepare = definition.prepare
  definition.subject = "dest"
  definition.independent = true
  definition.args.dest = { "path", required = true, doc = "The file on the host, or a folder to put it in." }
  definition.args.force = {
    "boolean",
    doc = "true replaces something of another type at the path. A folder that the file of `src` can go into is "
      .. "replaced only with `force_backup_dir` or `force_backup = false`. "
      .. "With false, a file that differs is an error.",
  }
  definition.args.validate, definition.args.backup = paths.validate, paths.backup
  definition.args.follow =
    { "boolean", default = true, doc = "false replaces a symbolic link at `dest` with the file." }
  definition.args.protect_secrets, definition.args.parents_mode = paths.protect_secrets, paths.parents_mode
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
    observed.source = args.from and fs.lookup(args.from, { follow = true, detail = "sha256" })
    if seen.at and seen.at.target.type == "directory" and inside(args) then
      observed.inside = paths.look(assert(inside(args)), "sha256", args.backup)
    end
    return observed
  end
  definition.exists = function(args, seen)
    local at = seen.inside or seen.at
    return at.target.type == "file" or not args.follow and at.entry.type == "link"
  end
  definition.plan = function(args, seen)
    local path, at = seen.inside and inside(args) or args.dest, seen.inside or seen.at
    local content = content_of(args, seen)
    if not content and not args.follow and at.entry.type == "link" then
      return nil, "a link is there"
    end
    -- In Ansible this keeps a file that is there, and in pyinfra it does not.
    if args.force == false and content and at.target.type == "file" and at.target.sha256 ~= content.sha256 then
      local advice = 'leave `force` out to replace it, or write `_create_only = "content"` to keep it'
      refuse(("%s differs, and `force = false` may or may not be meant to keep it; %s"):format(path, advice))
    end
    return paths.file(path, at, content, args, seen)
  end
  definition.owns = function(args, seen)
    local at, sha256 = seen.inside or seen.at, (args.content or args.from and seen.source or {}).sha256
    local list = resources.path(args.follow and at.target or at.entry, { type = "file", sha256 = sha256 })
    -- Under `_create_only` the content is someone else's by now.
    list[#list].found = nil
    return list
  end
  definition.results = merge(paths.results, {
    path = function(args, seen)
      return seen.inside and inside(args) or args.dest
    end,
  })
  return operation(definition)
end
