local git = require "facts.git._git"

return fact {
  summary = "What a repository offers now: its `default` branch, and the commits of its `branches` and `tags` by name.",
  returns = "table",
  args = {
    { "string", name = "url", required = true, doc = "Its address." },
    { "string", name = "name", doc = "One branch or tag to ask for; by default every branch and no tag." },
  },
  requires = "git",
  success_codes = {},
  command = function(url, name)
    local refs = name and { "refs/heads/" .. name, "refs/tags/" .. name, "refs/tags/" .. name .. "^{}" }
      or { "refs/heads/*" }
    return sh(git.FUNCTIONS .. [[cd / && git ls-remote --symref -- "$@"]], url, "HEAD", table.unpack(refs))
  end,
  parse = function(out, url)
    if out.exit_code ~= 0 then
      missing(("%s cannot be read: %s"):format(git.shown(url), out.stderr:match("[^\n]+") or "no reason is given"))
    end
    local remote = { default = out.stdout:match("^ref: refs/heads/(%S+)\tHEAD"), branches = {}, tags = {} }
    -- An annotated tag's commit follows the tag itself.
    for commit, kind, name in out.stdout:gmatch("(%x+)\trefs/(%a+)/([^\n^]+)") do
      remote[kind == "heads" and "branches" or "tags"][name] = commit
    end
    return remote
  end,
}
