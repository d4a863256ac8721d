local git = require "deploy.tools.git"
local goal = require "operations.git._goal"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local umask = require "deploy.commands.umask"
local update = require "operations.git._update"

--- The first of the remote's tags that the tree lacks, or has at another commit.
---@param checkout table
---@param remote table
---@return string?
local function stale_tag(checkout, remote)
  for name, commit in pairs(remote.tags) do
    if (checkout.all_tags or {})[name] ~= commit then
      return name
    end
  end
end

--- What differs, as the plan shows it.
---@param args table
---@param seen table
---@param wanted GitGoal?
---@param ids table
---@return table before
---@return table after
local function differences(args, seen, wanted, ids)
  local checkout, before, after = seen.checkout or { modified = {} }, {}, {}
  local function note(name, old, new)
    if new ~= nil and old ~= new then
      before[name], after[name] = old, new
    end
  end
  note("url", checkout.url, args.url)
  note("commit", checkout.commit, wanted and wanted.commit)
  note("branch", checkout.branch or checkout.commit and "none", wanted and (wanted.branch or "none"))
  note("modified", #checkout.modified, wanted and 0)
  note("submodules", "out of date", checkout.stale_submodules and "as recorded" or nil)
  if args.fetch_tags and seen.checkout and seen.remote and stale_tag(checkout, seen.remote) then
    note("tags", "out of date", "as on the remote")
  end
  note("user", seen.folder.user, ids.uid ~= seen.folder.uid and (ids.user or ids.uid) or nil)
  note("group", seen.folder.group, ids.gid ~= seen.folder.gid and (ids.group or ids.gid) or nil)
  return before, after
end

return operation {
  summary = "Keep a git working tree at a branch's latest commit, at a tag or at one commit.",
  details = "The plan asks the remote with `git ls-remote`, and fetches nothing. Changed files and local commits are "
    .. "never lost unless `force` says so, and untracked files stay. git runs as the acting user, with that "
    .. "user's keys. For a tree whose owner you do not trust, use `_sudo_user` in place of `user`. `deploy "
    .. "undo` removes a new clone, but refuses a run that moved a tree to another commit. The result has the tree's "
    .. "`commit`, and its `previous_commit`, which is false for a new clone.",
  example = [[git.repo { src = "https://example.org/app.git", dest = "/srv/app", branch = "main", user = "app" }]],
  subject = "dest",
  args = {
    src = {
      "secret",
      required = true,
      doc = "The repository's address, or its absolute path on the host. A login in it is not stored in the tree.",
    },
    dest = { "path", required = true, doc = "The working tree's folder." },
    branch = { "string", doc = "A branch or tag. By default the present branch, or at first the remote's default." },
    commit = { "string", doc = "A commit's id, to stay at with a detached head. It wins over `branch`." },
    revision = { "string", doc = "A branch, a tag or a commit's id, whichever it is. In place of those two." },
    clone_only = { "boolean", default = false, doc = "Leave a tree that is there as it is, wherever its head is." },
    single_branch = { "boolean", default = false, doc = "A new clone gets only the history of its branch or tag." },
    refspec = { "string", doc = "Fetch this too before moving, for a commit that is on no branch." },
    umask = umask.argument,
    pull = { "boolean", default = true, doc = "false leaves a tree alone that is on the right branch." },
    rebase = { "boolean", default = false, doc = "Put local commits on top of new ones." },
    force = { "boolean", default = false, doc = "Discard changed files and local commits." },
    depth = { "integer", doc = "Fetch only this many commits." },
    fetch_tags = { "boolean", default = false, doc = "Keep every tag as the remote has it, also one that moved." },
    ssh_keyscan = { "boolean", default = false, doc = "Accept and keep the server's SSH host key, if none is known." },
    update_submodules = { "boolean", default = false, doc = "Keep submodules at their recorded commits." },
    recursive_submodules = { "boolean", default = false, doc = "With `update_submodules`, theirs too." },
    user = { "string|integer", doc = "The owner. All in the tree is given to it after each change." },
    group = { "string|integer", doc = "The group, likewise." },
  },
  prepare = function(args)
    umask.check(args.umask)
    if args.revision and (args.branch or args.commit) then
      refuse("`revision` cannot go with `branch` or `commit`")
    elseif args.revision then
      args[regex.test("^([0-9a-f]{40}|[0-9a-f]{64})$", args.revision) and "commit" or "branch"] = args.revision
    end
    args.url, args.login_env = git.address(args.src)
    git.sources[args.dest:gsub("/+$", "")] = next(args.login_env) and secret.wrap(args.src) or nil
    if args.url:find("^%-") or args.url:find("%c") or not (args.url:find("^/") or args.url:find(":")) then
      refuse("`src` must be an address or an absolute path")
    elseif args.branch and regex.test([[^$|^[-/.]|[\x00-\x20~^:?*\[\\]|\.\.|@\{|[/.]$|^HEAD$]], args.branch) then
      refuse("`branch` is not a name that git allows for a branch or tag")
    elseif args.commit and not regex.test("^[0-9a-f]{7,64}$", args.commit) then
      refuse("`commit` is 7 or more lower-case hexadecimal digits; give a tag as `branch`")
    elseif args.depth and args.depth < 1 then
      refuse("`depth` must be 1 or more")
    elseif args.recursive_submodules and not args.update_submodules then
      refuse("`recursive_submodules` needs `update_submodules = true`")
    elseif args.rebase and args.force then
      refuse("`force` discards the local commits that `rebase` would keep; give only one of them")
    end
    args.submodules = args.update_submodules and (args.recursive_submodules and "all" or "top") or nil
  end,
  observe = function(args, seen)
    local path, shared = paths.absolute(args.dest, seen.folder), (args.user or args.group) ~= nil
    local asks = not args.commit and (args.pull or seen.checkout ~= nil and not goal.is_settled(args, seen.checkout))
    asks = asks and not (args.clone_only and seen.checkout ~= false)
    return {
      folder = fs.lookup(args.dest, { follow = true }),
      owner = owner.observe(args),
      checkout = path and facts.git.checkout(path, shared, args.submodules, args.fetch_tags),
      remote = asks and facts.git.remote(args.src, args.branch, args.ssh_keyscan, args.fetch_tags),
    }
  end,
  results = {
    commit = function(_, seen)
      return seen.checkout and seen.checkout.commit
    end,
    previous_commit = function(_, seen, out)
      if out and out.stdout:find("^It was at ") then
        return out.stdout:match("^It was at (%x+)\n") or false
      end
      return seen.checkout and seen.checkout.commit
    end,
  },
  plan = function(args, seen)
    local folder, checkout, ids = seen.folder, seen.checkout, owner.ids(args, seen.owner)
    if (folder.type or "directory") ~= "directory" or (checkout and checkout.other) then
      refuse(args.dest .. " exists, and is neither a git working tree nor an empty folder")
    elseif args.clone_only and checkout then
      return nil, "it is cloned"
    end
    local wanted = goal.find(args, checkout, seen.remote)
    local maybe = wanted and checkout and goal.check(args, checkout, wanted)
    local before, after = differences(args, seen, wanted, ids)
    if not next(after) then
      return nil, checkout and checkout.own > 0 and "it is up to date, with local commits on top" or nil
    end
    paths.check_links(folder)
    local run = umask.apply(update(args, folder, wanted, ids), args.umask)
    if not checkout then
      run.writes, run.undo = { folder.path }, true
    elseif after.commit or after.branch or after.modified or after.submodules then
      run.undo = false
    end
    return change[checkout and "update" or "create"] {
      target = args.dest,
      before = checkout and before or nil,
      after = after,
      maybe = maybe,
      run = run,
      leaves = paths.folders(folder, ids),
      stale = fs.lookup(args.dest, { follow = true, tree = true }),
    }
  end,
}
