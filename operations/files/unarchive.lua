local archives = require "deploy.files.archives"
local layouts = require "operations.files._layout"
local modes = require "operations.files._entry_modes"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local selection = require "operations.files._selection"
local unpack = require "operations.files._unpack"

--- `facts.files.archive`, on the controller.
---@param path string
---@param folder string?
---@param runs string?
---@return Archive|false
local function survey(path, folder, runs)
  local command = { "sh", "-c", archives.SURVEY, "sh", table.unpack(archives.survey_words(path, folder, runs)) }
  command.check = false
  local stdout, code, stderr = controller.output(command)
  return archives.parse(stdout, stderr, code)
end

--- By archive, since each look at a call needs its layout several times.
---@type table<Archive, Layout>
local known_layouts = setmetatable({}, { __mode = "k" })

---@param args table
---@param archive Archive
---@return Layout
local function layout_of(args, archive)
  known_layouts[archive] = known_layouts[archive]
    or selection.of(layouts.of(archive, args.strip_components, args.src), archive, args)
  return known_layouts[archive]
end

--- The further arguments for a survey of only the files that are unpacked, or none if those are all.
---@param args table
---@param archive Archive|false|nil
---@return string? folder
---@return string? runs
local function part_of(args, archive)
  if not archive or archive.problem then
    return nil, nil
  end
  local runs = (args.include or args.exclude) and layout_of(args, archive).runs or nil
  return not runs and layouts.wanted_folder(archive, args.strip_components) or nil, runs
end

--- For an archive that an earlier operation is still to write: all that is known is where it goes.
---@param args table
---@param seen table
---@return Change
local function unseen(args, seen)
  local dest, ids = seen.at.target, owner.ids(args, seen.owner)
  return change[dest.type and "update" or "create"] {
    target = args.dest,
    after = { from = args.src },
    reason = ("%s is still to be unpacked"):format(args.src),
    maybe = dest.type and not args.creates and ("what %s holds is known once it is there"):format(args.src),
    -- Never run: execution finds the archive, and plans again.
    run = { "test", "-f", seen.source.path, writes = { dest.path } },
    leaves = paths.folders(dest, not dest.type and ids or {}, ids),
    stale = fs.lookup(args.dest, { follow = true, tree = true }),
  }
end

return operation {
  summary = "Keep what a tar or zip archive holds in a folder.",
  details = "The folder is compared with the archive by names, types, content, link targets and lost execute bits; "
    .. "whatever else it holds stays. Set `creates` if the files are later edited or moved. An entry that leads "
    .. "out of the folder, by its name or through a link, is an error before anything is written, and a failure "
    .. "leaves the folder as it was. It needs `tar` with its decompressor, or `unzip`; for a local archive on "
    .. "the controller too. `deploy undo` puts back what it replaced, and removes what it added.",
  example = [[files.unarchive { src = "app-1.2.tar.gz", dest = "/opt/app", strip_components = 1, user = "app" }]],
  subject = "dest",
  args = {
    src = { "path", required = true, doc = "The archive on the controller, or with `remote_src` on the host." },
    dest = { "path", required = true, doc = "The folder. It is made if it is missing." },
    remote_src = { "boolean", default = false, doc = "The archive is on the host." },
    creates = { "path", doc = "Do nothing if this exists, without reading an archive on the host." },
    strip_components = {
      "integer",
      default = 0,
      doc = "How many leading folders to take off every name. What macOS puts beside them is left out.",
    },
    include = {
      "list",
      doc = "Glob patterns, as for `exclude` of `files.sync`, with or without the folders that are stripped. Only what "
        .. "they match is unpacked, a folder with all that it holds. One that matches nothing is an error.",
    },
    exclude = { "list", doc = "Patterns as for `include`, which they overrule. What they match is left alone." },
    mode = {
      "mode",
      doc = "The mode of files; by default each has that of its entry. Folders get it too if their owner could still "
        .. 'enter them, as with "750" or "u=rwX,go=rX".',
    },
    dir_mode = { "mode", doc = "The mode of the archive's folders, but not of `dest`. Setgid stays." },
    extra_opts = {
      "list",
      doc = "Only `--strip-components=N` and `--no-same-owner`: others would make the comparison untrue.",
    },
    user = {
      "string|integer",
      doc = "The owner of the entries. By default a file keeps its own, and a new one is the acting user's.",
    },
    group = { "string|integer", doc = "Their group." },
    like_tar = {
      "boolean",
      default = false,
      doc = "As tar does: root gives new entries the archive's owners, and anyone else the umask applies to. An "
        .. "entry for `dest` itself, such as `./`, gives it the `user`, `group` and `dir_mode`.",
    },
    create_remote_dir = { "boolean", default = true, doc = "false makes a missing `dest` an error." },
    force = { "boolean", default = false, doc = "Delete something of another type that is in an entry's way." },
  },
  prepare = function(args)
    for _, option in ipairs(args.extra_opts or {}) do
      local strip = math.tointeger(tonumber(tostring(option):match("^%-%-strip[-a-z]*=(%d+)$") or ""))
      args.strip_components = strip or args.strip_components
      args.drops_owners = args.drops_owners or option == "--no-same-owner"
      if not strip and option ~= "--no-same-owner" then
        refuse(("`extra_opts` cannot hold %s, only --strip-components=N and --no-same-owner"):format(option))
      end
    end
    modes.prepare(args)
    selection.check(args)
    if args.strip_components < 0 or args.dest:find("\n") then
      refuse("`strip_components` cannot be negative, and `dest` cannot hold a line break")
    elseif not args.remote_src then
      local path = fs.local_path(args.src)
      args.content = controller.file(path)
      args.archive = survey(path)
      local folder, runs = part_of(args, args.archive)
      args.archive = (folder or runs) and survey(path, folder, runs) or args.archive
    end
  end,
  observe = function(args, seen)
    if args.creates and (not seen.creates or seen.creates.type) then
      return { creates = fs.lookup(args.creates, { follow = true }) }
    end
    local archive, folder = args.archive or seen.archive, paths.absolute(args.dest, seen.at and seen.at.target)
    local source = args.remote_src and paths.absolute(args.src, seen.source)
    local is_ready = archive and not archive.problem and not seen.inside
    local inner, runs = part_of(args, seen.archive)
    local whole = seen.inside and not seen.nodes and (args.archive or seen.part or seen.archive)
    return {
      nodes = whole and unpack.observe_entries(args, seen, whole, layout_of(args, whole)),
      part = (inner or runs) and facts.files.archive(source, inner, runs),
      at = paths.look(args.dest),
      owner = owner.observe(args),
      user = args.like_tar and facts.server.whoami(),
      source = args.remote_src and fs.lookup(args.src, { follow = true }),
      archive = source and facts.files.archive(source),
      inside = is_ready and folder and unpack.observe(args, archive, layout_of(args, archive), folder),
    }
  end,
  results = {
    stat = function(_, seen)
      return seen.at and paths.describe(seen.at.target)
    end,
    names = function(args, seen)
      local archive, names = seen.at and (args.archive or seen.archive), json.list {}
      for _, entry in ipairs(archive and layout_of(args, archive) or {}) do
        local name = args.strip_components == 0 and entry.name
          or entry.path .. (entry.type == "directory" and "/" or "")
        names[#names + 1] = entry.name and name
      end
      return archive and names or nil
    end,
  },
  plan = function(args, seen)
    if seen.creates and seen.creates.type then
      return nil, args.creates .. " exists"
    end
    local archive, dest = args.archive or seen.part or seen.archive, seen.at.target
    paths.check_links(dest)
    if dest.type and dest.type ~= "directory" then
      refuse(("%s is a %s, not a folder"):format(args.dest, dest.type))
    elseif not (dest.type or args.create_remote_dir) then
      missing(("the folder %s does not exist"):format(args.dest))
    elseif args.remote_src and seen.source.type ~= "file" then
      missing(("%s is not a file on the host"):format(args.src))
    elseif not archive then
      return unseen(args, seen)
    end
    return unpack.plan(args, seen, archive, layout_of(args, archive))
  end,
}
