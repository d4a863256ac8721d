return fact {
  summary = "A file's lines without their endings, or only those that match a regex; false if there is no such file.",
  example = [[host:get(facts.files.lines("/etc/ssh/sshd_config", "^Port "))]],
  returns = "string[]|false",
  args = {
    { "path", name = "path", required = true, doc = "The file. A symbolic link is followed." },
    { "string", name = "pattern", doc = "The regex." },
  },
  from = function(path)
    return facts.files.content(path)
  end,
  parse = function(text, _, pattern)
    local lines = json.list {}
    for line in (text or ""):gsub("[^\n]$", "%0\n"):gmatch("(.-)\r?\n") do
      lines[#lines + 1] = (not pattern or regex.test(pattern, line)) and line or nil
    end
    return text and lines
  end,
}
