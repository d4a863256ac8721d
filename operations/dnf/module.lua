local manager = require "deploy.packages.managers.dnf"
local packages = require "deploy.packages.operations"

local CHOICE = "[%s]\nname=%s\nstream=%s\nprofiles=\nstate=%s\n"

return operation {
  summary = "Keep a stream of a dnf module enabled, or the module disabled.",
  details = "It installs nothing. After a change of stream, installed packages stay until they are upgraded.",
  example = [[dnf.module { module = "postgresql", stream = "16" }]],
  subject = "module",
  args = {
    module = { "string", required = true, doc = "Its name." },
    stream = { "string|integer", doc = "By default the one that is enabled, or else the module's default." },
    enabled = { "boolean", default = true, doc = "false hides the packages of all its streams." },
    lock_timeout = packages.lock_timeout,
  },
  prepare = function(args)
    args.stream = args.enabled and args.stream and tostring(args.stream) or nil
    for _, name in ipairs { "module", "stream" } do
      if args[name] and not args[name]:find("^%w[%w_.+-]*$") then
        refuse(("`%s` may hold only letters, digits and _.+-, not %q"):format(name, args[name]))
      end
    end
  end,
  observe = function(args)
    return { choice = facts.dnf.module(args.module) }
  end,
  plan = function(args, seen)
    local old, state = seen.choice or {}, args.enabled and "enabled" or "disabled"
    if old.state == state and (args.stream or old.stream) == old.stream then
      return nil, ("it is %s"):format(state)
    end
    local spec = args.module .. (args.stream and ":" .. args.stream or "")
    -- Without the option, dnf wants a reset first, which would lose the old stream if the new one does not exist.
    local words = { "--setopt=module_stream_switch=1", "module", args.enabled and "enable" or "disable", spec }
    local path = ("/etc/dnf/modules.d/%s.module"):format(args.module)
    local is_known = args.stream or not args.enabled
    return change.update {
      target = "the module " .. args.module,
      before = { state = old.state or "default", stream = old.stream },
      after = { state = state, stream = args.stream },
      run = manager.command(args, words, {}),
      expect = { choice = { state = state, stream = args.stream } },
      -- With dnf 5 too, this is how the plan learns that dnf's settings have changed.
      leaves = fs.write { path = path, content = CHOICE:format(args.module, args.module, args.stream or "", state) },
      stale = is_known and {} or { fs.lookup(path), facts.dnf.module(args.module) },
    }
  end,
}
