-- The command that takes a working tree to a commit. It checks for local changes itself, since
-- some may have been made since the plan.
local git = require "deploy.tools.git"
local paths = require "deploy.files.paths"

local SCRIPT = git.FUNCTIONS
  .. [[
dest=$1 src=$2 branch=$3 tag=$4 commit=$5 depth=$6 modules=$7 owner=$8 flags=" $9 " refspec=${10}
has() { case $flags in *" $1 "*) ;; *) return 1 ;; esac; }
stop() { echo "$1; set \`force = true\` to discard them" >&2; exit 1; }
finish() {
  [ -z "$emptied" ] || printf '%s\n' "$emptied" | while IFS= read -r module; do
    git submodule -q update --init --recursive --no-fetch -- "$module"
  done
  if [ "$cloned" ]; then
    cd / && find "$dest" -mindepth 1 -maxdepth 1 -exec rm -rf {} + && { [ -z "$made" ] || rmdir "$dest"; }
  elif [ "$owner" ]; then
    chown -hR "$owner" "$dest" || exit 1
  fi
}
known() { git rev-parse -q --verify "$commit^{commit}" >/dev/null; }
# With the setting fetch.prune, git would delete the tags that only this tree has.
fetch() { git fetch -q --no-prune --no-recurse-submodules "$@"; }
fetch_commit() {
  known || fetch ${depth:+--depth "$depth"} origin "$commit" 2>/dev/null && known && return
  [ "$(git rev-parse --is-shallow-repository)" = true ] && deepen=--unshallow || deepen=
  fetch $deepen origin '+refs/heads/*:refs/remotes/origin/*' '+refs/tags/*:refs/tags/*' || exit
  known || { echo "the repository has no commit $commit" >&2; exit 1; }
}
# Takes a submodule's own files out of its folder. Its commits stay in .git/modules, and untracked files where they are.
empty_module() (
  cd "./$1" || exit
  git -c core.quotePath=false ls-files --stage | sed -n 's/^160000 [^	]*	//p' | while IFS= read -r inner; do
    [ ! -f "$inner/.git" ] || empty_module "$inner" || exit
  done && git read-tree --reset -u "$(git hash-object -t tree /dev/null)" && rm .git
)
# git leaves the files of a submodule that is gone, and will not put others in their place.
empty_old_modules() {
  [ -f .gitmodules ] || return 0
  base=HEAD
  [ "$own" = 0 ] || base=$(git merge-base HEAD refs/deploy/fetched) || return 0
  emptied=$(git -c core.quotePath=false diff-tree -r "$base" refs/deploy/fetched |
    sed -n '/^:160000 160000/d; s/^:160000 [^	]*	//p' |
    while IFS= read -r module; do [ ! -f "$module/.git" ] || printf '%s\n' "$module"; done)
  [ -z "$emptied" ] || printf '%s\n' "$emptied" | while IFS= read -r module; do
    has force || [ -z "$(git -C "$module" status --porcelain --untracked-files=no)" ] ||
      stop "$dest/$module has local changes"
    empty_module "$module" || exit
  done
}
move() {
  own=0 discard=--no-overwrite-ignore
  if has force || [ "$cloned" ]; then
    discard=--force
  else
    [ -z "$(git status --porcelain --untracked-files=no --ignore-submodules)" ] || stop "$dest has local changes"
    git symbolic-ref -q HEAD >/dev/null || [ "$(own_commits HEAD --not --branches --not)" = 0 ] ||
      stop "$dest has commits on no branch"
    [ -z "$branch" ] || ! git rev-parse -q --verify "refs/heads/$branch" >/dev/null ||
      own=$(own_commits "refs/heads/$branch") || exit
  fi
  # Cutting the history off would part local commits from the branch that they grew on.
  [ "$own" = 0 ] || depth=
  [ -z "$branch" ] || [ "$cloned" ] ||
    fetch ${depth:+--depth "$depth"} origin "+refs/heads/$branch:refs/remotes/origin/$branch" || exit
  [ -z "$tag" ] || fetch ${depth:+--depth "$depth"} origin "+refs/tags/$tag:refs/tags/$tag" || exit
  [ -z "$refspec" ] || fetch ${depth:+--depth "$depth"} -- origin "$refspec" || exit
  fetch_commit
  git update-ref refs/deploy/fetched "$commit^{commit}" || exit
  empty_old_modules || exit
  if [ -z "$branch" ]; then
    git checkout -q $discard --detach refs/deploy/fetched --
  elif [ "$own" = 0 ]; then
    git checkout -q $discard -B "$branch" refs/deploy/fetched -- &&
      git config "branch.$branch.remote" origin && git config "branch.$branch.merge" "refs/heads/$branch"
  elif has rebase; then
    git rebase -q refs/deploy/fetched "$branch" ||
      { git rebase --abort; stop "the local commits on $branch cannot be rebased"; }
  else
    git merge-base --is-ancestor refs/deploy/fetched "refs/heads/$branch" ||
      git merge-base --is-ancestor "refs/heads/$branch" refs/deploy/fetched ||
      stop "$branch has local commits, and has diverged"
    git checkout -q $discard "$branch" -- && git merge -q --ff-only $discard refs/deploy/fetched
  fi || exit
  emptied=
}
cloned= made= emptied=
if [ ! -e "$dest/.git" ]; then
  [ -e "$dest" ] || made=1
  set -- ${depth:+--depth "$depth" --no-single-branch}
  ! has single || [ -z "$branch$tag" ] || set -- "$@" --single-branch --branch "$branch$tag"
  # A local clone would share its files, and so their owner, with the source.
  (cd / && git clone -q --no-local --no-checkout "$@" -- "$src" "$dest") || exit
  cloned=1
fi
[ -z "$cloned" ] || trap finish EXIT
cd "$dest" || exit
[ -z "$owner" ] || enter_shared
trap finish EXIT
trap 'exit 1' HUP INT PIPE TERM
[ -z "$cloned" ] && was=$(git rev-parse -q --verify HEAD) || was='no commit'
echo "It was at $was"
[ "$(git config remote.origin.url)" = "$src" ] || git config remote.origin.url "$src" || exit
! has move || move
! has tags || fetch origin '+refs/tags/*:refs/tags/*' || exit
if [ "$modules" ]; then
  has force && discard=--force || discard=
  git submodule -q sync $modules && git submodule -q update --init $discard $modules || exit
fi
cloned=]]

---@param args table
---@param folder Node
---@param goal GitGoal? Nil if the head is to stay.
---@param ids table
---@return Command
return function(args, folder, goal, ids)
  local flags = {
    goal and "move" or "",
    args.force and "force" or "",
    args.rebase and "rebase" or "",
    args.fetch_tags and "tags" or "",
    args.single_branch and "single" or "",
  }
  local command = sh(
    args.ssh_keyscan and "cd /\n" .. git.ACCEPT_NEW_KEYS .. SCRIPT or SCRIPT,
    folder.path,
    args.url,
    goal and goal.branch or "",
    goal and goal.tag or "",
    goal and goal.commit or "",
    args.depth or "",
    args.submodules == "all" and "--recursive" or args.submodules and "--" or "",
    paths.chown_word(ids),
    table.concat(flags, " "),
    args.refspec or ""
  )
  command.label, command.env = "git: update " .. args.dest, args.login_env
  return command
end
