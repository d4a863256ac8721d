local openssl = require "deploy.tools.openssl"
local reading = require "deploy.keys.reading"

return fact {
  summary = "A signing request for a private key, in PEM and with no names. It is not stored on the host.",
  returns = "string",
  args = { reading.path },
  paths = reading.paths,
  requires = "openssl",
  command = function(path)
    return sh(openssl.FUNCTIONS .. [[make_request "$1" /CN=request '']], path)
  end,
  parse = function(out)
    return out.stdout
  end,
}
