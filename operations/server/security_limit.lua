local config = require "operations.server._config"

local ITEMS = "as chroot core cpu data fsize locks maxlogins maxsyslogins memlock msgqueue nice nofile nonewprivs "
  .. "nproc priority rss rtprio rttime sigpending stack"

return operation {
  summary = "Keep one of PAM's resource limits.",
  details = "It holds for later logins. systemd's services do not read it.",
  example = [[server.security_limit { domain = "www-data", limit_type = "soft", item = "nofile", value = 65536 }]],
  subject = "item",
  args = {
    domain = { "string", required = true, doc = "A user, `@group`, `*` or a range of ids." },
    limit_type = { "string", required = true, choices = { "soft", "hard", "-" }, doc = "`-` sets both." },
    item = { "string", required = true, choices = regex.split(" ", ITEMS), doc = "The resource." },
    value = { "string|integer", doc = 'A number, or "unlimited".' },
    present = { "boolean", default = true, doc = "false removes the entry, whatever its value." },
    path = { "path", default = "/etc/security/limits.conf", doc = "The file, such as one in `limits.d`." },
  },
  prepare = function(args)
    args.value = args.value and tostring(args.value)
    config.check_word("domain", args.domain)
    config.check_word("value", args.value)
    if args.present and not args.value then
      refuse("server.security_limit needs `value`, unless `present = false`")
    elseif args.value and args.item ~= "chroot" and not regex.test("^(-?[0-9]+|unlimited|infinity)$", args.value) then
      refuse(('`value` must be a number or "unlimited", not %q'):format(args.value))
    end
  end,
  observe = function(args)
    return { file = config.look(args.path) }
  end,
  plan = function(args, seen)
    local entry = args.present and table.concat({ args.domain, args.limit_type, args.item, args.value }, " ") or nil
    return config.edit(args.path, seen.file, function(lines)
      config.set(lines, entry, function(line)
        local words = config.words(line)
        if words[1] == args.domain and words[2] == args.limit_type and words[3] == args.item then
          return words[4] == args.value
        end
      end)
    end)
  end,
}
