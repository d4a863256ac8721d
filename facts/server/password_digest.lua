return fact {
  summary = "The SHA-256 of a local user's password hash, or false. It needs root.",
  args = { { "string", name = "user", required = true, doc = "The user's name." } },
  private = true,
  from = function(user)
    return facts.server.shadow(user)
  end,
  parse = function(entry)
    return entry and entry.digest
  end,
}
