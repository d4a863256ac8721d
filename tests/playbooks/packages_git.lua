local ORIGIN = [[
export GIT_AUTHOR_DATE=2020-01-01T00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00Z
mkdir -p /var/origin; cd /var/origin
commit() { echo $1 >file; git add file; git -c user.name=a -c user.email=a@example.org commit -qm $1; }
]]

local TREES = { "head", "tag", "commit", "once", "shallow" }
local ignore = {}
for position, tree in ipairs(TREES) do
  ignore[position] = ("/srv/%s/.git"):format(tree)
end

return {
  setup = ORIGIN .. "git init -qb main; commit one; git tag 20200101; commit two; git branch side; commit three",
  drift = ORIGIN .. "commit four; echo edited >/srv/shallow/file",
  probe = ([[for tree in %s; do
    cd /srv/$tree; git rev-parse HEAD --abbrev-ref HEAD --is-shallow-repository; git branch --remotes | grep -v HEAD
    git config remote.origin.url
  done]]):format(table.concat(TREES, " ")),
  ignore = ignore,
}
