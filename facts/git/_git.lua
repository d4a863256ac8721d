-- Shell text that every git command starts with.
local git = {}

git.FUNCTIONS = [[
export GIT_TERMINAL_PROMPT=0 GIT_OPTIONAL_LOCKS=0 LC_ALL=C
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
shared=
git() {
  command git -c maintenance.auto=false ${shared:+-c 'safe.directory=*' -c core.hooksPath=/dev/null} "$@"
}
settings() { command git config --file "$1" --name-only --list || echo "$1"; }
# A repository's settings can name programs. In another user's, only those that cannot are accepted.
enter_shared() {
  [ ! -O .git ] || [ ! -O . ] || return 0
  odd=$({
    settings .git/config
    find .git/modules -name config ! -type d ! -path '*/refs/*' 2>/dev/null |
      while IFS= read -r file; do settings "$file"; done | grep -vx core.worktree
  } | grep -Evx -e 'core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|autocrlf)' \
    -e 'remote\..*\.(url|fetch|tagopt)|submodule\.(.*\.)?(url|active)' \
    -e '(branch|user)\..*|pull\.(rebase|ff)|extensions\.objectformat')
  [ -d .git ] && [ ! -e .git/commondir ] || odd="a git folder elsewhere"
  [ -z "$odd" ] || { echo "$PWD is another user's and sets $odd; act as its owner, with _sudo_user" >&2; exit 1; }
  shared=1
}
# How many commits of $1 came from nowhere else.
own_commits() { git rev-list --count "$@" --not --remotes --tags --glob='refs/deploy/*' --; }
]]

--- An address without the credentials in it.
---@param url string
---@return string
function git.shown(url)
  return (url:gsub("^(https?://)[^/]*@", "%1"))
end

return git
