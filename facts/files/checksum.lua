return fact {
  summary = "A file's checksum in hexadecimal, or false.",
  returns = "string|false",
  args = {
    { "path", name = "path", required = true, doc = "The file, as an absolute path. A symbolic link is followed." },
    {
      "string",
      name = "algorithm",
      default = "sha256",
      choices = { "md5", "sha1", "sha256", "sha384", "sha512" },
      doc = "Which.",
    },
  },
  paths = function(path)
    return { path }
  end,
  success_codes = {},
  command = function(path, algorithm)
    return sh([[command -v "$2" >/dev/null || exit 127; [ ! -p "$1" ] && "$2" -- "$1"]], path, algorithm .. "sum")
  end,
  parse = function(out, _, algorithm)
    if out.exit_code == 127 then
      missing(algorithm .. "sum is not installed")
    elseif out.exit_code ~= 0 and not regex.test("No such file or directory|Not a directory", out.stderr) then
      refuse(out.stderr:match("[^\n]+") or "it is not a file")
    end
    return out.stdout:match("^\\?(%x+)") or false
  end,
}
