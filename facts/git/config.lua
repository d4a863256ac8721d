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
  success_codes = { 0, 1, 9 },
  command = function(key, where)
    if where == "global" or where == "system" then
      return { "git", "config", "--" .. where, "--null", "--get-all", "--", key }
    end
    local script = [[[ -d "$1" ] || exit 9; cd "$1" || exit 2; [ -e .git ] || [ -f HEAD ] || exit 9
      config --null --get-all -- "$2"]]
    return sh(git.LOCAL_CONFIG .. script, where, key)
  end,
  parse = function(out)
    if out.exit_code == 1 and out.stderr ~= "" then
      refuse(out.stderr:match("[^\n]*"))
    end
    local values = json.list {}
    for value in out.stdout:gmatch("([^\0]*)\0") do
      values[#values + 1] = value
    end
    return out.exit_code ~= 9 and values
  end,
}
