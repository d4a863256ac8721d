local authority = require "operations.tls._authority"
local generated = require "deploy.keys.generated"
local identity = require "operations.tls._identity"
local input = require "operations.tls._input"
local issue = require "operations.tls._issue"
local output = require "operations.tls._output"
local paths = require "deploy.files.paths"
local renewal = require "operations.tls._renewal"
local x509 = require "deploy.keys.x509"

local MOST_DAYS = 36500

---@param args table
local function prepare(args)
  if not args.present then
    return
  elseif (args.key == nil) == (args.csr == nil) then
    refuse("give either `key`, the path of a private key on the host, or `csr`, the text of a signing request")
  elseif args.csr and not args.ca then
    refuse("`csr` needs `ca` and `ca_key`, since a request cannot sign itself")
  elseif args.csr then
    args.request = x509.request(args.csr) or refuse("`csr` is no signing request in PEM; give the `pem` of tls.csr")
  end
  args.has_days, args.days = args.days ~= nil, args.days or args.authority and 3650 or 365
  args.renew_within = args.renew_within or math.min(args.days / 3, args.authority and 365 or 30)
  if args.days < 1 or args.days > MOST_DAYS then
    refuse(("`days` must be from 1 to %d"):format(MOST_DAYS))
  elseif not (args.renew_within >= 0 and args.renew_within < args.days) then
    refuse(("`renew_within` is a number of days, and must be less than the %d that it lasts"):format(args.days))
  end
  identity.prepare(args)
  authority.prepare(args)
  if args.csr and args.ca_secret then
    refuse("with `csr`, `ca_key` is a path on the host that signs; to sign on the controller, give `key` instead")
  end
end

---@param args table
---@param seen table
---@return table
local function observe(args, seen)
  local observed = output.observe(args, seen, facts.tls.certificate)
  if args.present then
    input.observe(observed, seen, "key", args.key, facts.tls.key)
    input.observe(observed, seen, "ca", args.ca_path, facts.tls.certificate)
    input.observe(observed, seen, "ca_key", args.ca_key_path, facts.tls.key)
    local signer = renewal.signer(args, seen)
    observed.signed = signer and facts.tls.signed_by(seen.at.target.path, signer)
  end
  return observed
end

---@param args table
---@param seen table
---@return Change?
---@return string? reason
local function plan(args, seen)
  if not args.present then
    return paths.remove(args.path, seen.at.entry, "file", args)
  end
  output.check(args, seen)
  local key = args.request or input.read(seen, "key", "make it first, with tls.key")
  local ca, node = authority.certificate(args, seen), seen.at.target
  local reason, maybe
  if seen.found then
    reason, maybe = renewal.reason(args, seen, key, ca)
    if not reason then
      return generated.adjust(args.path, args, seen, facts.tls.certificate(node.path), seen.found)
    end
    renewal.check(args, seen.found, key, ca)
  end
  local made = issue(args, seen, key, ca)
  made.reason, made.maybe, made.surely = reason, maybe and reason, not node.type
  return (node.type and change.update or change.create)(made)
end

--- The controller signs what this step asks for, which a plan does not get, so that a plan signs nothing.
local ask = operation {
  plan = function(args)
    return change.run {
      target = args.path,
      reason = "the controller signs it",
      expect = { [args.request] = unknown() },
      maybe = args.maybe,
      surely = args.surely,
    }
  end,
}

local keep = operation {
  observe = function(args, seen)
    local observed = observe(args, seen)
    observed.request = args.signing
    return observed
  end,
  plan = plan,
}

return operation {
  summary = "Keep a certificate for a key on the host, self-signed or signed by your certificate authority.",
  details = "It is made again if its names, subject, key, authority or chain differ, if it was made for other `days`, "
    .. "if it is damaged, and when it is about to expire. It serves both servers and clients. The file has the "
    .. "certificates of `ca` after it, apart from a root. "
    .. "A `ca_key` that is a secret stays on the controller, which then needs openssl as the host does. "
    .. "With an authority on another host, sign the `pem` of `tls.csr` there with `csr` and `_on`; the result's "
    .. "`pem` is the text of the file. "
    .. "Nothing is changed if `ca_key` does not match `ca`, or if the file holds a private key. Nor, without `force`, "
    .. "if `key` does not match a certificate that is an authority's or that another authority has signed.",
  example = [[tls.certificate { path = "/etc/ssl/site.crt", key = "/etc/ssl/private/site.key",
  names = { "example.org", "*.example.org", "192.0.2.10" }, days = 90, renew_within = 30,
  ca = "/etc/ssl/ca.crt", ca_key = "/etc/ssl/private/ca.key" }]],
  subject = "path",
  args = identity.args {
    path = { "path", required = true, doc = "The certificate. A symbolic link is followed." },
    key = { "path", doc = "Its private key on the host, as `tls.key` makes it." },
    csr = { "string", doc = "In place of `key`, a signing request in PEM. Only its public key is used." },
    days = { "integer", doc = "How long it lasts. By default a new one lasts 365, or 3650 for an authority." },
    renew_within = {
      "number",
      doc = "Renew it when this many days are left. By default a third of `days`, but at most 30, or 365 for an "
        .. "authority.",
    },
    ca = { "content", doc = "The authority's certificate: a path on the host, PEM text, or `controller.file(PATH)`." },
    ca_key = { "content", doc = "The authority's key: a path on the host, or a secret, which no host gets." },
    authority = { "boolean", default = false, doc = "It may sign other certificates." },
    force = {
      "boolean",
      default = false,
      doc = "Replace the certificate even if it is someone else's, or an authority's.",
    },
  },
  prepare = prepare,
  observe = observe,
  owns = output.owns,
  steps = function(args, seen)
    local planned = args.ca_secret and plan(args, seen)
    if not (planned and planned.leaves) then
      return step(keep, args)
    end
    local request = facts.tls.new_request(seen.key_file.path)
    return {
      step(ask, { path = args.path, request = request, maybe = planned.maybe, surely = planned.surely }),
      step(keep, merge(args, { signing = request })),
    }
  end,
  results = {
    pem = function(_, seen)
      local text = seen.found and seen.found.pem
      for _, each in ipairs(type(text) == "string" and seen.found.chain or {}) do
        text = text .. each.pem
      end
      return text or nil
    end,
  },
}
