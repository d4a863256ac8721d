return fact {
  summary = "Whether a folder has more than so many entries below it. It stops counting there.",
  example = [[if host:get(facts.files.holds_more_than("/var/spool/app", 1000)) then warn "the queue is long" end]],
  returns = "boolean",
  args = {
    { "path", name = "path", required = true, doc = "The folder, as an absolute path." },
    { "integer", name = "count", required = true, doc = "The number." },
  },
  requires = "find",
  command = function(path, count)
    local folder = path:sub(1, 1) == "/" and path or "./" .. path
    return sh([[[ ! -d "$1" ] || find "$1/." ! -name . | head -n "$2" | wc -l]], folder, count + 1)
  end,
  parse = function(out, _, count)
    return (tonumber(out.stdout) or 0) > count
  end,
}
