local reading = require "deploy.keys.reading"
local x509 = require "deploy.keys.x509"

-- Some releases exit with 0 for a wrong signature.
local READ = [[
case $(openssl req -config /dev/null -in "$1" -noout -verify 2>&1) in *"verify OK"*) ;; *) exit 0 ;; esac
]] .. reading.blocks [[\(NEW \)*CERTIFICATE REQUEST]]

return reading.fact {
  summary = "A signing request in a PEM file: `names`, `subject`, `public_key` and `pem`; or false.",
  details = "A damaged file has only `problem`.",
  program = "openssl",
  script = READ,
  parse = function(printed)
    return x509.request(printed) or { problem = "is damaged, or is no signing request" }
  end,
}
