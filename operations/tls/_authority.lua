-- The certificate authority of `tls.certificate`, each part of which is a file on the host or comes from the script.
local input = require "operations.tls._input"
local openssl = require "deploy.tools.openssl"
local x509 = require "deploy.keys.x509"

local authority = {}

local NOT_LOADED = "(not loaded)"
local MISMATCH = "`ca_key` is not the key of the certificate in `ca` (%s); give the two that belong together"

-- The key goes from the environment through a pipe, so it is in no file and no process list.
local WITH_KEY = [[
command -v openssl >/dev/null || { echo "openssl is not installed"; exit 1; }
key() { printf '%s\n' "$DEPLOY_CA_KEY"; }
]]
local COMPARE = WITH_KEY
  .. [[
found=$(key | openssl pkey -passin pass: -pubout 2>/dev/null) || exit 2
[ "$found" = "$(printf %s "$1")" ] || exit 3]]
-- What a program prints is masked if it was given a secret, so this prints no line that other certificates have.
local SIGN = WITH_KEY
  .. openssl.FUNCTIONS
  .. [[
work=$(mktemp -d) && cd "$work" || exit
trap 'rm -rf "$work"' EXIT
printf %s "$1" >ca && printf %s "$2" >request && shift 2 || exit
key | sign "$@" -cert ca -keyfile /dev/stdin && sed '/^-/d' signed | tr -d '\n']]

--- The text of an argument that is no path.
---@param value string|Secret|Content|nil
---@return string|Secret|nil
local function text_of(value)
  if type(value) == "string" then
    return (value:find("\n") or value:find("-----BEGIN", 1, true)) and value or nil
  end
  if not value or secret.is(value) then
    return value --[[@as Secret?]]
  end
  return (value --[[@as Content]]):text()
end

---@param args table
---@param script string
---@param ... string|integer
---@return string output
---@return integer exit_code
local function on_controller(args, script, ...)
  local command = { "sh", "-c", script, "sh", ... }
  command.env, command.check = { DEPLOY_CA_KEY = args.ca_secret }, false
  local printed, code, complaint = controller.output(command)
  return secret.reveal(printed) .. (code ~= 0 and secret.reveal(complaint) or ""), code
end

---@param args table
---@param ca table
local function check_secret(args, ca)
  if is_unknown(ca.public_key) or secret.reveal(args.ca_secret, NOT_LOADED) == NOT_LOADED then
    return
  end
  local printed, code = on_controller(args, COMPARE, ca.public_key)
  if code == 2 then
    refuse("`ca_key` is no private key in PEM, or has a passphrase")
  elseif code == 3 then
    refuse(MISMATCH:format(ca.subject))
  elseif code ~= 0 then
    refuse("cannot sign on the controller: " .. printed)
  end
end

--- Sorts `ca` and `ca_key` into `ca_path` or `ca_given`, and `ca_key_path` or `ca_secret`.
---@param args table
function authority.prepare(args)
  if (args.ca == nil) ~= (args.ca_key == nil) then
    refuse("`ca` and `ca_key` go together; with neither, the certificate is self-signed")
  end
  local text, key = text_of(args.ca --[[@as any]]), text_of(args.ca_key)
  args.ca_path = not text and args.ca or nil
  args.ca_key_path = not key and args.ca_key or nil
  args.ca_secret = key and secret.wrap(key)
  text = text and secret.reveal(text, NOT_LOADED)
  if text == NOT_LOADED then
    args.ca_given = { public_key = unknown(), is_unread = true }
  elseif text then
    args.ca_given = x509.certificate(text) or refuse("`ca` is damaged, or is no certificate in PEM")
  end
  if key and args.ca_given then
    check_secret(args, args.ca_given)
  end
  args.ca, args.ca_key = args.ca ~= nil, nil
end

--- Its certificate, if that may sign and belongs to its key. Its key may be absent for as long as nothing is signed.
---@param args table
---@param seen table
---@return table?
function authority.certificate(args, seen)
  if not args.ca then
    return nil
  end
  local ca = args.ca_given or input.read(seen, "ca", "for a file on the controller, write `ca = controller.file(PATH)`")
  local key = seen.ca_key_file and seen.ca_key_file.type and input.read(seen, "ca_key", "")
  if ca.is_unread then
    return ca
  elseif not ca.authority then
    refuse(("the certificate in `ca` (%s) may not sign others; one with `authority = true` may"):format(ca.subject))
  elseif not is_unknown(ca.expires) and ca.expires <= (ca.read_at or os.time()) then
    refuse(
      ("the certificate in `ca` (%s) expired on %s; renew it first"):format(ca.subject, os.date("!%F", ca.expires))
    )
  elseif key and not key.is_unread and key.public_key ~= ca.public_key then
    refuse(MISMATCH:format(ca.subject))
  elseif args.ca_secret then
    check_secret(args, ca)
  end
  return ca
end

--- The certificates that a server must send after its own: all but the root, which clients have.
---@param ca table?
---@return table[]
function authority.chain(ca)
  local chain = {}
  for _, each in ipairs(ca and not ca.is_unread and { ca, table.unpack(ca.chain) } or {}) do
    chain[#chain + 1] = each.subject ~= each.issuer and { pem = each.pem } or nil
  end
  return chain
end

--- The certificate for a request, signed on the controller.
---@param args table
---@param ca table
---@param request string
---@param extensions string
---@return string
function authority.sign(args, ca, request, extensions)
  local printed, code = on_controller(args, SIGN, ca.pem, request, args.subject_option, extensions, args.days)
  return code == 0 and x509.pem("CERTIFICATE", printed) or refuse("cannot sign on the controller: " .. printed)
end

return authority
