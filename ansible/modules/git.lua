--- The variables that give git's ssh the task's options.
---@param args table
---@return table?
local function ssh_env(args)
  local options = { args.ssh_opts }
  options[#options + 1] = args.key_file and ("-i %s -o IdentitiesOnly=yes"):format(quote(args.key_file))
  return options[1] and { GIT_SSH_COMMAND = "ssh " .. table.concat(options, " ") } or nil
end

return ansible.module {
  summary = "Keep a git working tree at a branch, a tag or a commit.",
  differences = {
    "Local commits are never dropped without `force`, and changed files are an error only if the head must move.",
    "`accept_hostkey` accepts a new host key, but not a changed one.",
    "A login in `repo` is not stored in the tree. Tags of other branches are fetched only with a new clone.",
    "A tree that is at the commit which `version` names stays on its branch.",
    "The result has `before` and `after`, and no `remote_url_changed`.",
  },
  args = {
    repo = { "secret", required = true, aliases = { "name" } },
    dest = { "path", required = true },
    version = { "str", default = "HEAD" },
    update = { "bool", default = true },
    force = { "bool", default = false },
    depth = { "int" },
    single_branch = { "bool", default = false },
    recursive = { "bool", default = true },
    refspec = { "str" },
    accept_hostkey = { "bool", default = false },
    accept_newhostkey = { "bool", default = false },
    key_file = { "path" },
    ssh_opts = { "str" },
    umask = { "mode" },
    executable = { "path", choices = { "git", "/usr/bin/git" } },
    remote = { "str", choices = { "origin" } },
    clone = { "bool", choices = { true } },
    bare = { "bool", choices = { false } },
    track_submodules = { "bool", choices = { false } },
    verify_commit = { "bool", choices = { false } },
  },
  run = function(args, task)
    -- Ansible fetches all the history for a commit's id, unless a `refspec` leads to it.
    local is_shallow = (args.depth or 0) > 0 and (args.refspec or not regex.test("^[0-9a-f]{40}$", args.version))
    local ran = task:call("git.repo", {
      -- Ansible stores a path as a URL, and git heeds `depth` only for one.
      src = type(args.repo) == "string" and args.repo:gsub("^/", "file:///") or args.repo,
      dest = args.dest,
      revision = args.version ~= "HEAD" and args.version or nil,
      clone_only = not args.update,
      force = args.force,
      depth = is_shallow and args.depth or nil,
      single_branch = args.single_branch or is_shallow and true,
      update_submodules = args.recursive,
      recursive_submodules = args.recursive,
      refspec = args.refspec,
      ssh_keyscan = args.accept_hostkey or args.accept_newhostkey,
      umask = args.umask,
      _env = ssh_env(args),
    })
    return {
      before = function()
        return ran.previous_commit or ansible.null
      end,
      after = function()
        return ran.commit
      end,
    }
  end,
}
