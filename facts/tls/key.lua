local reading = require "deploy.keys.reading"
local x509 = require "deploy.keys.x509"

local READ = [[
if grep -q -e '^Proc-Type: 4,ENCRYPTED' -e 'BEGIN ENCRYPTED PRIVATE KEY' "$1"; then echo encrypted; exit 0; fi
openssl pkey -passin pass: -in "$1" -check -pubout 2>/dev/null || echo invalid]]

return reading.fact {
  summary = "The public part of a private key: `type`, `bits` and `public_key` in PEM; or false.",
  details = "A file that is no usable key has only `problem`. The private part stays on the host.",
  program = "openssl",
  script = READ,
  parse = function(printed)
    if printed == "encrypted\n" then
      return { problem = "has a passphrase" }
    end
    local key = not printed:find("invalid\n") and x509.public_key(printed)
    return key or { problem = "is damaged, or is no private key" }
  end,
}
