--- Ansible names the file after the repository's address.
---@param line string
---@return string
local function file_name(line)
  local address = line:gsub("%b[]", ""):match("^%s*%S+%s+(%S+)") or ""
  return (address:gsub("%w+://", ""):gsub("^.*@", ""):gsub("%W+", "_"):gsub("^_", ""):gsub("_$", ""))
end

---@param args table
---@param task AnsibleTask
---@param tries table
local function ppa(args, task, tries)
  if args.filename or args.mode then
    task:unsupported "`filename` or `mode` for a PPA"
  end
  local ran = task:call("apt.ppa", { src = args.repo, codename = args.codename, present = args.state == "present" })
  if args.update_cache and ran.changed then
    task:call("apt.update", tries)
  end
end

return ansible.module {
  summary = "Keep a line in apt's sources, or out of them.",
  differences = {
    "Other lines and files stay byte for byte, and `mode` is only for the files that change.",
    "A line with which apt could not read its sources is refused, also without `update_cache`.",
    "A new PPA is kept as `apt.ppa` keeps it: in a `.sources` file, with a key that only it may use.",
    "The result has no `sources_added` or `sources_removed`.",
  },
  args = {
    repo = { "str", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    filename = { "str" },
    mode = { "mode" },
    codename = { "str" },
    update_cache = { "bool", default = true, aliases = { "update-cache" } },
    update_cache_retries = { "int", default = 5 },
    update_cache_retry_max_delay = { "int", default = 12 },
    install_python_apt = { "bool" },
    validate_certs = { "bool", choices = { true } },
  },
  run = function(args, task)
    local tries = { update_tries = args.update_cache_retries, update_max_delay = args.update_cache_retry_max_delay }
    if args.repo:find("^ppa:") then
      ppa(args, task, tries)
    else
      task:call(
        "apt.repo",
        merge(tries, {
          src = args.repo:gsub("%s+", " "):match("^ ?(.-) ?$"),
          present = args.state == "present",
          filename = (args.filename or file_name(args.repo)) .. ".list",
          mode = args.mode,
          protect_secrets = false,
          literal = true,
          update = args.update_cache,
        })
      )
    end
    return { repo = args.repo, state = args.state }
  end,
}
