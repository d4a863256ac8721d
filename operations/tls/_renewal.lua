-- Whether a certificate that is there must be made again, and whether it may be.
local authority = require "operations.tls._authority"
local identity = require "operations.tls._identity"

local renewal = {}

local DAY = 86400

--- The PEM text against which the certificate's signature is to be checked, if both are known.
---@param args table
---@param seen table
---@return string?
function renewal.signer(args, seen)
  local found = seen.found
  local signer = not args.ca and found or args.ca_given or seen.ca
  local is_known = found and type(found.pem) == "string" and signer and type(signer.pem) == "string"
  return is_known and signer.pem or nil
end

---@param chain table[]
---@param wanted table[]
---@return boolean
local function is_same_chain(chain, wanted)
  for index = 1, math.max(#chain, #wanted) do
    if (chain[index] or {}).pem ~= (wanted[index] or {}).pem then
      return false
    end
  end
  return true
end

---@param args table
---@param found table
---@return string?
local function time_reason(args, found)
  if is_unknown(found.expires) then
    return nil
  end
  local left, days = found.expires - found.read_at, (found.expires - found.starts) / DAY
  return left <= 0 and "it has expired"
    or found.starts > found.read_at and "it is not valid yet"
    or left <= args.renew_within * DAY and ("it expires on %s"):format(os.date("!%F", found.expires))
    or args.has_days and math.abs(days - args.days) > 0.5 and ("it was made for %.0f days"):format(days)
    or nil
end

--- Why the certificate must be made again. With `maybe`, only the files of earlier lines will tell.
---@param args table
---@param seen table
---@param key table
---@param ca table?
---@return string? reason
---@return boolean? maybe
function renewal.reason(args, seen, key, ca)
  local found = seen.found
  local is_known = not (key.is_unread or ca and ca.is_unread)
  local is_signed = seen.signed ~= false and found.issuer == (ca or found).subject
  local reason = found.problem and "it " .. found.problem
    or identity.difference(args, found, key.is_unread and found.public_key or key.public_key)
    or found.authority ~= args.authority and (args.authority and "it is no authority" or "it is an authority")
    or time_reason(args, found)
    or is_known and not is_signed and (ca and "it is not signed by `ca`" or "it is not signed by its own key")
    or is_known and not is_same_chain(found.chain, authority.chain(ca)) and "its chain differs"
  if reason or is_unknown(found.pem) then
    return reason or nil
  elseif ca and not ca.is_unread and is_unknown(ca.public_key) then
    return "`ca` gets a new key"
  elseif not is_known or ca and is_unknown(ca.pem) then
    return "an earlier line changes its key or its authority", true
  end
end

--- `openssl req -x509` marks a server's certificate as an authority's too, but gives it no key usage. Such a one is a
--- server's if it has names, or the name or the key of the server that the call is for.
---@param args table
---@param found table
---@param key table
---@return boolean
local function is_authority(args, found, key)
  local is_servers = found.names[1] ~= nil
  for _, name in ipairs(args.names) do
    is_servers = is_servers or found.public_key == key.public_key or found.subject:lower():match("cn=([^,]*)") == name
  end
  return found.authority and (args.authority or found.key_cert_sign or not is_servers)
end

--- Refuses to replace what the script could not make again, or what other certificates depend on.
---@param args table
---@param found table
---@param key table
---@param ca table?
function renewal.check(args, found, key, ca)
  if args.force or found.problem or key.is_unread or ca and ca.is_unread then
    return
  end
  local is_other_key = found.public_key ~= key.public_key
  local mismatch = ("%s does not match the certificate %s"):format(args.key or "`csr`", args.path)
  local advice = "put the right key back, or set `force = true` to replace the certificate"
  local lost = "what that authority has signed would no longer be trusted"
  if is_authority(args, found, key) and is_other_key then
    refuse(("%s, and %s; %s"):format(mismatch, lost, advice))
  elseif is_other_key and found.issuer ~= found.subject and found.issuer ~= (ca or {}).subject then
    refuse(("%s, which another authority (%s) has signed; %s"):format(mismatch, found.issuer, advice))
  elseif is_authority(args, found, key) and not (args.authority and found.subject == args.subject) then
    local message = "%s is the authority %s; without that subject and `authority = true`, %s; "
      .. "set `force = true` to replace it"
    refuse(message:format(args.path, found.subject, lost))
  end
end

return renewal
