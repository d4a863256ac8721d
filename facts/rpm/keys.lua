local openpgp = require "deploy.packages.openpgp"

return fact {
  summary = "The signing keys that rpm trusts: the name of each one's `gpg-pubkey` package, by fingerprint.",
  returns = "table<string, string>",
  requires = "rpm",
  command = function()
    return { "rpm", "-qa", "--qf", [[%{NAME}-%{VERSION}-%{RELEASE}\n%{DESCRIPTION}\n]], "gpg-pubkey" }
  end,
  parse = function(out)
    local names = {}
    for name, armor in out.stdout:gmatch("(gpg%-pubkey%-%x+%-%x+)\n(.-END PGP PUBLIC KEY BLOCK)") do
      local keys = openpgp.keys(armor)
      names[keys and keys[1].fingerprints[1] or name] = name
    end
    return names
  end,
}
