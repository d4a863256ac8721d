-- Shell text that every git command starts with.
local address = require "deploy.commands.address"

local git = {}

git.FUNCTIONS = [[
export GIT_TERMINAL_PROMPT=0 GIT_OPTIONAL_LOCKS=0 LC_ALL=C
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE
shared=
git() {
  command git -c maintenance.auto=false ${shared:+-c 'safe.directory=*' -c core.hooksPath=/dev/null} "$@"
}
# The names of a file's settings, but for the filters just as `git lfs install --local` writes them.
settings() {
  { command git config --file "$1" --name-only --list || echo "$1"; } | while IFS= read -r name; do
    case $name in filter.lfs.*)
      case $(command git config --file "$1" --get-all "$name") in
        'git-lfs clean -- %f' | 'git-lfs smudge -- %f' | 'git-lfs filter-process') continue ;;
        true) [ "$name" != filter.lfs.required ] || continue ;;
      esac ;;
    esac
    printf '%s\n' "$name"
  done
}
# A repository's settings can name programs. In another user's, only those that cannot are accepted.
enter_shared() {
  [ ! -O .git ] || [ ! -O . ] || return 0
  odd=$({
    settings .git/config
    find .git/modules -name config ! -type d ! -path '*/refs/*' 2>/dev/null |
      while IFS= read -r file; do settings "$file"; done | grep -vx core.worktree
  } | grep -Evx -e 'core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks|autocrlf)' \
    -e 'remote\..*\.(url|pushurl|fetch|push|tagopt|prune)|submodule\.(.*\.)?(url|active|branch)' \
    -e 'lfs\.(repositoryformatversion|fetchinclude|fetchexclude|concurrenttransfers|(.*\.)?(access|locksverify))' \
    -e 'core\.(precomposeunicode|sparsecheckoutcone)|push\.(default|autosetupremote)|init\.defaultbranch' \
    -e 'core\.(eol|sharedrepository|sparsecheckout)|receive\.deny[a-z]*|fetch\.prune|gc\.auto|(advice|color)\..*' \
    -e '(branch|user)\..*|pull\.(rebase|ff)|extensions\.(objectformat|refstorage)')
  [ -d .git ] && [ ! -e .git/commondir ] || odd="a git folder elsewhere"
  [ -z "$odd" ] || { echo "$PWD is another user's and sets $odd; act as its owner, with _sudo_user" >&2; exit 1; }
  shared=1
}
# How many commits of $1 came from nowhere else.
own_commits() { git rev-list --count "$@" --not --remotes --tags --glob='refs/deploy/*' --; }
]]

--- Shell text that defines `config`, which is `git config` for the repository in the present folder. git would
--- not open another user's, but its file of settings can be edited without running anything that it names.
git.LOCAL_CONFIG = [[
config() {
  [ -e .git ] && file=.git/config || file=config
  if [ -O . ] || [ -L .git ] || [ -L $file ] || [ ! -f $file ]; then
    git rev-parse --git-dir >/dev/null && git config --local "$@"
    return
  fi
  owner=$(stat -c %u:%g $file) && git config --file $file "$@" || return
  [ "$(stat -c %u:%g $file)" = "$owner" ] || chown -h "$owner" $file
}
]]

--- Shell text after which ssh takes a host key that it has not seen, and keeps it in ~/.ssh/known_hosts.
git.ACCEPT_NEW_KEYS = [[
ssh=${GIT_SSH_COMMAND:-$(command git config core.sshCommand || echo ssh)}
export GIT_SSH_COMMAND="$ssh -o StrictHostKeyChecking=accept-new"
]]

--- The same without keeping it, for a plan. ssh writes to the first of these files.
git.TRY_NEW_KEYS = git.ACCEPT_NEW_KEYS
  .. [[
GIT_SSH_COMMAND="$GIT_SSH_COMMAND -o 'UserKnownHostsFile=/dev/null ~/.ssh/known_hosts ~/.ssh/known_hosts2'"
]]

-- git would hand a login in an address on to other programs as an argument. Those that it starts inherit this.
local HELPER =
  [[!f() { [ "$1" != get ] || printf "username=%s\npassword=%s\n" "$DEPLOY_USER_#" "$DEPLOY_PASSWORD_#"; }; f]]

--- The variables that give git these logins.
---@param logins table<string, Login> By origin.
---@return table<string, Secret>
function git.login_env(logins)
  local env, settings, count = {}, {}, 0
  ---@param origin string
  ---@param setting string
  local function add(origin, setting)
    settings[#settings + 1] = "'" .. ("credential.%s.%s"):format(origin, setting):gsub("'", "'\\''") .. "'"
  end
  for origin, login in pairs(logins) do
    count = count + 1
    env["DEPLOY_USER_" .. count] = secret.wrap(login.user)
    env["DEPLOY_PASSWORD_" .. count] = secret.wrap(login.password or "")
    -- The host's own helpers may know a user's password, but must neither replace nor store one that is given.
    add(origin, login.password and "helper=" or "username=" .. login.user)
    add(origin, "helper=" .. HELPER:gsub("#", count))
  end
  env.GIT_CONFIG_PARAMETERS = count > 0 and secret.wrap(table.concat(settings, " ")) or nil
  return env
end

--- The addresses with a login that `git.repo` was given so far, by tree. A tree does not store its login.
---@type table<string, Secret>
git.sources = {}

--- An address without its login, and the variables that carry that.
---@param url string|Secret
---@return string
---@return table<string, Secret>
function git.address(url)
  local plain, login = address.split(secret.reveal(url))
  if not login then
    plain, login = address.split(secret.reveal(url, address.EXAMPLE))
  end
  if secret.is(url) and not login then
    refuse("only a login, as in https://USER:PASSWORD@HOST/, can be secret; git takes the rest as an argument")
  end
  return plain, git.login_env(login and { [login.origin] = login } or {})
end

--- For the `foresee` of a fact about the tree at `path`. A file that is put in it does not move its head.
---@param old any
---@param node Node
---@param path string
---@return any
function git.foresee(old, node, path)
  local is_gone = not node.type and (path:gsub("/+$", "") .. "/.git/"):find(node.path .. "/", 1, true) == 1
  return not is_gone and old
end

--- A setting's key as git lists it. Only the middle has a case.
---@param key string
---@return string
function git.key(key)
  return (key:gsub("^[^.]*", string.lower):gsub("[^.]*$", string.lower, 1))
end

return git
