-- The change that makes a certificate. It is checked against its signer before it takes the old one's place.
local authority = require "operations.tls._authority"
local generated = require "deploy.keys.generated"
local identity = require "operations.tls._identity"
local input = require "operations.tls._input"
local openssl = require "deploy.tools.openssl"

local START = openssl.FUNCTIONS .. "ca=$1 chain=$2\nshift 2\n"
local SIGN = [[
key=$1 csr=$2
shift 2
printf %s "$ca" >ca || exit 1
if [ "$key" ]; then make_request "$key" /CN=request ''; else printf %s "$csr"; fi >request && sign "$@" || exit 1
]]
local RECEIVE = "cat >signed || exit 1\n"
local FINISH = [[
verify signed "${ca:-$(cat signed)}" >log 2>&1 ||
  { echo "openssl rejects the new certificate on this host, whose clock says $(date -u):"; cat log; exit 1; } >&2
{ cat signed && printf %s "$chain"; } >new]]

---@param args table
---@return string
local function extensions(args)
  return table.concat({
    args.authority and "basicConstraints = critical,CA:TRUE" or "basicConstraints = critical,CA:FALSE",
    args.authority and "keyUsage = critical,digitalSignature,keyCertSign,cRLSign"
      or "extendedKeyUsage = serverAuth,clientAuth",
    "subjectKeyIdentifier = hash",
    "authorityKeyIdentifier = keyid",
    identity.extension(args),
  }, "\n")
end

--- A plan has no text for what an earlier line makes, and runs no command.
---@param text any
---@return string
local function if_known(text)
  return type(text) == "string" and text or ""
end

---@param args table
---@param seen table
---@param ca table?
---@return Command
local function command(args, seen, ca)
  local ca_pem, chain = if_known(ca and ca.pem), ""
  for _, each in ipairs(authority.chain(ca)) do
    chain = chain .. if_known(each.pem)
  end
  if ca and args.ca_secret then
    local receive = sh(START .. RECEIVE .. FINISH, ca_pem, chain)
    local is_known = type(seen.request) == "string" and ca_pem ~= ""
    receive.stdin = is_known and authority.sign(args, ca, seen.request, extensions(args)) or nil
    receive.label = "check and store the certificate that the controller has signed"
    return receive
  end
  local key = seen.key_file and seen.key_file.path or ""
  local signer = ca and { "-cert", "ca", "-keyfile", seen.ca_key_file.path } or { "-selfsign", "-keyfile", key }
  local sign = sh(
    START .. SIGN .. FINISH,
    ca_pem,
    chain,
    key,
    args.request and args.request.pem or "",
    args.subject_option,
    extensions(args),
    args.days,
    table.unpack(signer)
  )
  sign.label = "sign the certificate with openssl ca"
  return sign
end

---@param args table
---@param seen table
---@param key table
---@param ca table?
---@return Change
return function(args, seen, key, ca)
  if seen.ca_key_file then
    input.read(seen, "ca_key", "for a key on the controller, give `ca_key` as a secret")
  end
  local made = generated.change(args.path, seen.at, args, seen, command(args, seen, ca))
  local certificate = {
    names = args.names,
    subject = args.subject,
    issuer = (ca or args).subject or unknown(),
    public_key = key.public_key,
    authority = args.authority,
    key_cert_sign = args.authority,
    chain = authority.chain(ca),
    holds_key = false,
  }
  for _, field in ipairs { "pem", "starts", "expires", "read_at", "days_left" } do
    certificate[field] = unknown()
  end
  identity.show(made, seen.found, certificate)
  made.after.expires = ("in %d days"):format(args.days)
  if seen.found and type(seen.found.expires) == "number" then
    made.before = merge(made.before, { expires = os.date("!%F", seen.found.expires) })
  end
  made.expect = { [facts.tls.certificate(seen.at.target.path)] = certificate }
  return made
end
