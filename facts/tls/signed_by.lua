local openssl = require "deploy.tools.openssl"
local reading = require "deploy.keys.reading"

return fact {
  summary = "Whether openssl accepts the certificate in a file as signed by this one, whatever their dates.",
  returns = "boolean",
  args = { reading.path, { "string", name = "signer", required = true, doc = "The other certificate, in PEM." } },
  paths = reading.paths,
  requires = "openssl",
  -- openssl verify exits with 2 for a certificate that it rejects.
  success_codes = { 0, 2 },
  command = function(path, signer)
    return sh(openssl.FUNCTIONS .. [[verify "$1" "$2" -no_check_time]], path, signer)
  end,
  parse = function(out)
    return out.exit_code == 0
  end,
}
