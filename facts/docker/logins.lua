local engine = require "deploy.tools.docker"

return fact {
  summary = "The acting user's logins in `~/.docker/config.json`, by registry.",
  details = "Each is `USER:PASSWORD` as a secret, or true if a credential helper holds it.",
  returns = "table<string, any>",
  from = function()
    return fs.lookup(engine.LOGINS, { follow = true, detail = "content" })
  end,
  parse = function(file)
    local logins, text = {}, secret.reveal(file.content or "")
    for address, entry in pairs(text:find("%S") and json.decode(text).auths or {}) do
      local pair = base64.decode(entry.auth or "") or ""
      logins[engine.registry(address)] = pair == "" or secret.wrap(pair)
    end
    return logins
  end,
}
