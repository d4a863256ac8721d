local reading = require "deploy.keys.reading"
local x509 = require "deploy.keys.x509"

-- Some releases exit with 0 for a wrong signature.
local READ = [[
case $(openssl req -config /dev/null -in "$1" -noout -verify 2>&1) in *"verify OK"*) ;; *) exit 0 ;; esac
]] .. reading.blocks [[\(NEW \)*CERTIFICATE REQUEST]]

return fact {
  summary = "A signing request in a PEM file: `names`, `subject`, `public_key` and `pem`; or false.",
  details = "A damaged file has only `problem`.",
  returns = "table|false",
  args = { reading.path },
  paths = reading.paths,
  command = function(path)
    return sh(reading.OPEN .. reading.needs "openssl" .. READ, path)
  end,
  parse = function(out)
    reading.check_program(out)
    return out.stdout ~= "" and (x509.request(out.stdout) or { problem = "is damaged, or is no signing request" })
  end,
}
