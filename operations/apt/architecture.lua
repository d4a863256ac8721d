local command = require "deploy.packages.apt_command"
local packages = require "deploy.packages.operations"

return operation {
  summary = "Let the host install packages of a foreign architecture, or no longer.",
  details = "Update the index afterwards. dpkg refuses to drop an architecture of which packages are installed.",
  example = [[apt.architecture { architecture = "i386" }]],
  subject = "architecture",
  args = {
    architecture = { "string", required = true, doc = "Debian's name for it, such as `i386`." },
    present = { "boolean", default = true, doc = "false drops it." },
    lock_timeout = packages.lock_timeout,
  },
  prepare = function(args)
    if not args.architecture:find("^%w[%w-]*$") then
      refuse(("%q is no architecture; write it as in `i386`"):format(args.architecture))
    end
  end,
  observe = function()
    return { known = facts.apt.architectures() }
  end,
  plan = function(args, seen)
    local after = {}
    for _, name in ipairs(seen.known) do
      after[#after + 1] = name ~= args.architecture and name or nil
    end
    if (#after < #seen.known) == args.present then
      return nil, args.present and "dpkg accepts it" or "dpkg does not accept it"
    elseif seen.known[1] == args.architecture then
      refuse(args.architecture .. " is the host's own architecture")
    end
    after[#after + 1] = args.present and args.architecture or nil
    local option = args.present and "--add-architecture" or "--remove-architecture"
    return change[args.present and "create" or "delete"] {
      target = args.architecture,
      run = command.locking(args, { "dpkg", option, args.architecture }),
      expect = { known = after },
      leaves = fs.write { path = "/var/lib/dpkg/arch", content = table.concat(after, "\n") .. "\n" },
      stale = {},
    }
  end,
}
