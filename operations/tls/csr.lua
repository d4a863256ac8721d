local generated = require "deploy.keys.generated"
local identity = require "operations.tls._identity"
local input = require "operations.tls._input"
local openssl = require "deploy.tools.openssl"
local output = require "operations.tls._output"
local paths = require "deploy.files.paths"

return operation {
  summary = "Keep a signing request for a key on the host, to hand to a certificate authority.",
  details = "It is made again if its key, names or subject differ, or if it is damaged. The result's `pem` is its "
    .. "text, which `tls.certificate` takes as `csr` on the authority's host.",
  example = [[tls.csr { path = "/etc/ssl/site.csr", key = "/etc/ssl/private/site.key", names = "example.org" }]],
  subject = "path",
  args = identity.args {
    path = { "path", required = true, doc = "The request. A symbolic link is followed." },
    key = { "path", doc = "The private key on the host." },
  },
  prepare = function(args)
    if args.present then
      identity.prepare(args)
      local _ = args.key or refuse("give `key`, the path of a private key on the host")
    end
  end,
  observe = function(args, seen)
    local observed = output.observe(args, seen, facts.tls.csr)
    input.observe(observed, seen, "key", args.present and args.key or nil, facts.tls.key)
    return observed
  end,
  owns = output.owns,
  plan = function(args, seen)
    if not args.present then
      return paths.remove(args.path, seen.at.entry, "file", args)
    end
    output.check(args, seen)
    output.keep_certificate(args, seen)
    local found, node = seen.found, seen.at.target
    local key = input.read(seen, "key", "make it first, with tls.key")
    local reason = found
      and (found.problem and "it " .. found.problem or identity.difference(args, found, key.public_key))
    if found and not reason then
      return generated.adjust(args.path, args, seen, facts.tls.csr(node.path), found)
    end
    local script = openssl.FUNCTIONS .. [[make_request "$@" >new]]
    local command = sh(script, seen.key_file.path, args.subject_option, identity.extension(args))
    command.label = "openssl req -new"
    local made = generated.change(args.path, seen.at, args, seen, command)
    made.reason, made.surely = reason, not node.type
    local request = { names = args.names, subject = args.subject, public_key = key.public_key, pem = unknown() }
    identity.show(made, found, request)
    made.expect = { [facts.tls.csr(node.path)] = request }
    return (node.type and change.update or change.create)(made)
  end,
  results = {
    pem = function(_, seen)
      return seen.found and seen.found.pem or nil
    end,
  },
}
