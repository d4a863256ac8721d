local reading = require "deploy.keys.reading"
local x509 = require "deploy.keys.x509"

return reading.fact {
  summary = "The Diffie-Hellman parameters in a PEM file: `bits` and `pem`; or false.",
  details = "A damaged file has only `problem`. Whether the number is a safe prime is not tested.",
  script = reading.blocks "DH PARAMETERS",
  parse = function(printed)
    return x509.dh_parameters(printed) or { problem = "is damaged, or holds no Diffie-Hellman parameters" }
  end,
}
