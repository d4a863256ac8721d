local reading = require "deploy.keys.reading"
local x509 = require "deploy.keys.x509"

local READ = [[
date +%s
! grep -q 'PRIVATE KEY-----' "$1" || echo with key
]] .. reading.blocks "CERTIFICATE"

return reading.fact {
  summary = "The first certificate in a PEM file: `names`, `expires`, `days_left`, `subject`, `issuer` and more; "
    .. "or false.",
  details = "`starts` and `expires` are seconds since 1970, and `read_at` is the host's clock. `days_left` is rounded "
    .. "down, and negative once it has expired. `names` has host names in lower case, and IP addresses. "
    .. "`authority` says whether it may sign others, and `key_cert_sign` whether its key usage names that. "
    .. "`public_key` is as `facts.tls.key` gives it, `pem` "
    .. "is the certificate alone, and `chain` lists those that follow it. `holds_key` is true if the file has a "
    .. "private key too, which stays on the host. A damaged file has only that and `problem`.",
  example = [[local certificate = host:get(facts.tls.certificate "/etc/ssl/site.crt")]],
  script = READ,
  parse = function(printed)
    local certificate = x509.certificate(printed) or { problem = "is damaged, or is no certificate in PEM" }
    certificate.holds_key = printed:find("^%d+\nwith key\n") ~= nil
    if not certificate.problem then
      certificate.read_at = tonumber(printed:match("%d+")) or refuse("date gave no time")
      certificate.days_left = (certificate.expires - certificate.read_at) // 86400
    end
    return certificate
  end,
}
