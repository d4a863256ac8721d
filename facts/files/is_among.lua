local TEST = [[file=$1 IFS=
shift
for pattern; do
  for other in "$pattern" $pattern; do [ ! "$file" -ef "$other" ] || exec echo yes; done
done]]

return fact {
  summary = "Whether a path leads to the same file or folder as one of some others. It is read once in a run.",
  example = [[host:get(facts.files.is_among("/etc/localtime", { "/usr/share/zoneinfo/Europe/*" }))]],
  returns = "boolean",
  args = {
    { "path", name = "path", required = true, doc = "An absolute path." },
    { "list", name = "others", required = true, doc = "Absolute paths, which may have the shell's wildcards." },
  },
  stable = true,
  command = function(path, others)
    return sh(TEST, path, table.unpack(others))
  end,
  parse = function(out)
    return out.stdout == "yes\n"
  end,
}
