local selinux = require "deploy.tools.selinux"

-- Without -F, restorecon passes over a file that has a customizable type.
local LIST = [[if [ "$2" ]; then restorecon -n -v -i -F -R "$1"*; else restorecon -n -v -i -F "$1"; fi]]

return fact {
  summary = "The files whose SELinux type is not the one that the policy gives them: each `path`, `has` and `wanted`.",
  details = "Where SELinux is off there are none.",
  returns = "{ path: string, has: string|false, wanted: string }[]",
  args = {
    { "path", name = "path", required = true, doc = "The file." },
    { "boolean", name = "prefix", default = false, doc = "Look at every path that starts with this text." },
  },
  paths = function(path)
    return { path }
  end,
  command = function(path, prefix)
    return selinux.sh(LIST, path, prefix and "prefix" or "")
  end,
  parse = function(out)
    local files = json.list {}
    for _, record in ipairs(regex.split("(?m)^Would relabel ", out.stdout)) do
      local path, old, wanted = record:match("^(/.*) from ([^\n]-) to [^%s:]+:[^%s:]+:([^%s:]+)")
      local has = path and old:match("^[^:]+:[^:]+:([^:]+)") or false
      files[#files + 1] = path and has ~= wanted and { path = path, has = has, wanted = wanted } or nil
    end
    return files
  end,
}
