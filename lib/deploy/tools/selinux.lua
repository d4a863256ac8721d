-- How SELinux's programs are called.
local selinux = {}

--- Shell text that runs with the folders in which these programs lie.
---@param script string
---@param ... string
---@return Command
function selinux.sh(script, ...)
  return sh("PATH=$PATH:/usr/sbin:/sbin\n" .. script, ...)
end

--- The same for a fact that needs semanage. `selinux.output` reads its answer.
---@param script string
---@param ... string
---@return Command
function selinux.read(script, ...)
  return selinux.sh("command -v semanage >/dev/null || exit 127\n" .. script, ...)
end

---@param out Output
---@return string
function selinux.output(out)
  if out.exit_code == 127 then
    missing("semanage is not installed; it is in the package policycoreutils-python-utils")
  elseif out.exit_code ~= 0 then
    missing("cannot read SELinux's policy: " .. (out.stderr:match("([^\n]+)%s*$") or "semanage failed"))
  end
  return out.stdout
end

--- The kinds of file that a rule may be limited to: semanage's letter, and its words in a listing.
selinux.FILE_TYPES = {
  all = { "a", "all files" },
  file = { "f", "regular file" },
  directory = { "d", "directory" },
  link = { "l", "symbolic link" },
  socket = { "s", "socket" },
  pipe = { "p", "named pipe" },
  block = { "b", "block device" },
  character = { "c", "character device" },
}

--- The rule for exactly this `target` and `file_type`.
---@param rules table[]
---@param args table
---@return table?
function selinux.find_rule(rules, args)
  for _, listed in ipairs(rules) do
    if listed.target == args.target and listed.file_type == args.file_type then
      return listed
    end
  end
end

--- The entry for exactly these ports, from `first` to `last`, of this `protocol`.
---@param entries table[]
---@param args table
---@return table?
function selinux.find_port(entries, args)
  for _, entry in ipairs(entries) do
    if entry.protocol == args.protocol and entry.first == args.first and entry.last == args.last then
      return entry
    end
  end
end

return selinux
