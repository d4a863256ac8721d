local generated = require "deploy.keys.generated"
local output = require "operations.tls._output"
local paths = require "deploy.files.paths"

local FEWEST_BITS, MOST_BITS = 512, 10000

return operation {
  summary = "Keep Diffie-Hellman parameters for a TLS server, which are made on the host.",
  details = "They are made again if their size differs, or if the file is damaged. That can take minutes. A file that "
    .. "holds a private key or a certificate is refused. The host needs openssl.",
  example = [[tls.dhparam { path = "/etc/ssl/dhparam.pem" }]],
  subject = "path",
  args = paths.args {
    path = { "path", required = true, doc = "The file. A symbolic link is followed." },
    bits = { "integer", default = 2048, doc = "The size of the prime. Most servers take no less than 2048." },
    mode = { "mode", doc = 'Such as "644". A new file without one follows the umask.' },
    present = { "boolean", default = true, doc = "false removes the file." },
    force = false,
    force_backup = false,
    force_backup_dir = false,
  },
  prepare = function(args)
    if args.bits < FEWEST_BITS or args.bits > MOST_BITS then
      refuse(("`bits` is from %d to %d, such as 2048"):format(FEWEST_BITS, MOST_BITS))
    end
  end,
  observe = function(args, seen)
    return output.observe(args, seen, facts.tls.dhparam)
  end,
  owns = output.owns,
  plan = function(args, seen)
    if not args.present then
      return paths.remove(args.path, seen.at.entry, "file", args)
    end
    local found, node = seen.found, seen.at.target
    if found and found.bits == args.bits then
      return generated.adjust(args.path, args, seen, facts.tls.dhparam(node.path), found)
    end
    output.check(args, seen)
    output.keep_certificate(args, seen)
    local command = sh([[openssl dhparam -out new "$1"]], args.bits)
    command.label = "openssl dhparam " .. args.bits
    local made = generated.change(args.path, seen.at, args, seen, command)
    made.after.bits = args.bits
    made.expect = { [facts.tls.dhparam(node.path)] = { bits = args.bits, pem = unknown() } }
    if not found then
      return change.create(made)
    end
    made.reason, made.before = "it " .. (found.problem or "has another size"), { bits = found.bits }
    return change.update(made)
  end,
  results = {
    pem = function(_, seen)
      return seen.found and seen.found.pem or nil
    end,
  },
}
