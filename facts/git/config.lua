local git = require "deploy.tools.git"

return fact {
  summary = "The values of a key in one of git's settings files, in order; false if the repository does not exist.",
  returns = "string[]|false",
  args = {
    { "string", name = "key", required = true, doc = 'Such as "user.name".' },
    { "string", name = "where", default = "global", doc = '"global", "system", or the absolute path of a repository.' },
    { "path", name = "home", doc = "The user's home, so that a change to the files there is noticed." },
  },
  requires = "git",
  per_user = true,
  paths = function(_, where, home)
    if where == "global" then
      return home and { home .. "/.gitconfig", home .. "/.config/git/config" } or {}
    end
    return where == "system" and { "/etc/gitconfig" } or { where .. "/.git/config", where .. "/config" }
  end,
  success_codes = {},
  command = function(_, where)
    -- A key may hold an address with a password, so all are read.
    if where == "global" or where == "system" then
      return { "git", "config", "--" .. where, "--null", "--list" }
    end
    local script = [[[ -d "$1" ] || exit 9; cd "$1" || exit 2; [ -e .git ] || [ -f HEAD ] || exit 9
      config --null --list]]
    return sh(git.LOCAL_CONFIG .. script, where)
  end,
  parse = function(out, key)
    local is_absent = out.exit_code == 9 or regex.test("unable to read config file.*No such file", out.stderr)
    if out.exit_code ~= 0 and not is_absent then
      refuse(out.stderr:match("[^\n]*"))
    end
    local values, wanted = json.list {}, git.key(key)
    for name, value in out.stdout:gmatch("([^\0\n]*)\n?([^\0]*)\0") do
      values[#values + 1] = name == wanted and value or nil
    end
    return out.exit_code ~= 9 and values
  end,
}
