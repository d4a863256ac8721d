local paths = require "deploy.files.paths"

return operation {
  summary = "Keep a file on the controller equal to one on the host.",
  details = "Only the script names the path on the controller. Two hosts or files with one `dest` are refused, "
    .. "so put `host.name` in it. The copy appears whole, and is private if the original or its folder is. "
    .. "`deploy undo` does not remove it.",
  example = [[files.get { src = "/etc/os-release", dest = "fetched/" .. host.name .. "/" }]],
  subject = "src",
  args = {
    src = { "path", required = true, doc = "The file on the host. A symbolic link is followed." },
    dest = { "local_path", required = true, doc = "The file on the controller, or a folder to put it in." },
    create_local_dir = { "boolean", default = true, doc = "Create missing parent folders." },
    force = { "boolean", default = false, doc = "Fetch it even if the copy is equal." },
  },
  prepare = function(args)
    local stat = controller.stat(args.dest)
    if args.dest:sub(-1) == "/" or (stat and stat.type == "directory") then
      args.dest = paths.join(args.dest, args.src:match("[^/]*$"))
    end
    if args.dest:find("/%.?%.?$") then
      refuse("`src` must end in the name of a file")
    elseif not args.create_local_dir and not controller.stat(args.dest:match("^.*/")) then
      refuse(("the folder %s does not exist, and `create_local_dir` is false"):format(args.dest:match("^.*/")))
    end
  end,
  fetches = function(args)
    return args.src, args.dest
  end,
  observe = function(args)
    return {
      file = fs.lookup(args.src, { follow = true, detail = "sha256" }),
      copy = facts.files.on_controller(args.dest),
    }
  end,
  plan = function(args, seen)
    local file, equal = seen.file, seen.file.sha256 == seen.copy
    if not file.type then
      missing(args.src .. " does not exist")
    elseif file.type ~= "file" then
      refuse(("%s is a %s, not a file"):format(args.src, file.type))
    elseif equal and not args.force then
      return nil, "the copy is equal"
    end
    -- An action, since a file such as a log may differ again as soon as it has been fetched.
    return change.run {
      target = args.dest,
      after = { from = args.src },
      reason = equal and "`force` is set" or seen.copy and "the copy differs" or "there is no copy yet",
      run = fs.fetch { path = args.src, to = args.dest },
      expect = { copy = file.sha256 },
      watch = equal,
      verify = function(after)
        if not after.copy then
          refuse(args.dest .. " was not written")
        end
      end,
    }
  end,
}
