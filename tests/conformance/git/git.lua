local GIT = [[export HOME=/root; commit() { echo "$2" > "$1"; git add "$1"; git commit -qm "$2"; }
]]

local ORIGIN = GIT
  .. [[git config --system user.name Test; git config --system user.email test@example.org
  git config --system protocol.file.allow always
  git init -qb main /srv/origin; cd /srv/origin; commit f one; git tag -am release v1; git branch other; commit f two
]]

local MAIN = [[git.repo { src = "/srv/origin", dest = "/srv/new/app" }]]

return {
  needs = "git",
  {
    name = "follows a branch, a tag and a commit, for another owner",
    setup = ORIGIN,
    script = [[
      git.repo { src = "/srv/origin", dest = "/srv/new/app", user = "ops", depth = 1 }
      files.link { path = "/srv/new/current", target = "app" }]],
    plan = "will-change",
    check = [[cd /srv/new/app; test "$(cat f) $(su ops -c 'git rev-list --count HEAD')" = "two 1"
      test -z "$(find . ! -user ops)$(find /srv/origin -user ops)"]],
    steps = {
      {
        setup = GIT .. "cd /srv/origin; commit f three; touch /srv/new/app/untracked",
        plan = { "will-change", "no-change" },
        check = [[cd /srv/new/app; test "$(cat f)" = three; test -e untracked; test -z "$(find . ! -user ops)"]],
      },
      {
        script = [[git.repo { src = "/srv/origin", dest = "/srv/new/app", user = "ops", branch = "v1" }]],
        check = "test $(cat /srv/new/app/f) = one",
      },
      {
        script = [[
          local commit = host:get(facts.server.command "git -C /srv/origin rev-parse main~1")
          git.repo { src = "/srv/origin", dest = "/srv/new/app", user = "ops", commit = commit:sub(1, 10) }
          git.repo { src = "/srv/origin", dest = "~/pinned", commit = commit, depth = 1 }]],
        check = "test $(cat /srv/new/app/f)$(cat /root/pinned/f) = twotwo",
      },
      {
        script = [[git.repo { src = "file:///srv/origin", dest = "/srv/new/app", user = "pw", branch = "other", pull = false }]],
        check = [[cd /srv/new/app; test "$(stat -c %U f) $(cat .git/HEAD)" = "pw ref: refs/heads/other"; grep file:// .git/config]],
      },
      { setup = "mv /srv/origin /srv/away", first = "skipped" },
      { setup = "git config -f /srv/new/app/.git/config core.pager less", fails = "_sudo_user" },
    },
  },
  {
    name = "local work is kept unless force says otherwise",
    setup = ORIGIN,
    script = MAIN,
    check = "grep two /srv/new/app/f",
    steps = {
      { setup = "echo mine > /srv/new/app/f", first = "skipped" },
      {
        setup = GIT .. "cd /srv/origin; commit g new",
        fails = "local changes, as in f",
        check = "grep mine /srv/new/app/f",
      },
      { setup = GIT .. "cd /srv/new/app; commit f mine", fails = "diverged", check = "grep mine /srv/new/app/f" },
      {
        script = [[git.repo { src = "/srv/origin", dest = "/srv/new/app", rebase = true }]],
        check = "cd /srv/new/app; test $(cat f)$(cat g) = minenew",
      },
      {
        setup = "echo more > /srv/new/app/g",
        script = [[git.repo { src = "/srv/origin", dest = "/srv/new/app", force = true }]],
        check = "cd /srv/new/app; test $(cat f)$(cat g) = twonew",
      },
      {
        setup = GIT .. "cd /srv/origin; commit h theirs; cd /srv/new/app; echo h > .git/info/exclude; echo mine > h",
        script = MAIN,
        fails = "would be overwritten",
        check = "grep mine /srv/new/app/h",
      },
      {
        setup = GIT .. "rm /srv/new/app/h; cd /srv/origin; git reset -q --hard v1; commit f rewritten",
        check = "grep rewritten /srv/new/app/f",
      },
      {
        setup = GIT .. "cd /srv/new/app; git checkout -q --detach; commit f loose",
        fails = "commits on no branch",
      },
    },
  },
  {
    name = "submodules and linked trees follow, and bad input leaves nothing",
    slow = true,
    setup = ORIGIN
      .. "git init -qb main /srv/top; cd /srv/top; git submodule -q add /srv/origin lib; git commit -qm lib",
    script = [[git.repo { src = "/srv/top", dest = "/srv/app", update_submodules = true, recursive_submodules = true, user = "ops" }]],
    check = "grep two /srv/app/lib/f",
    steps = {
      { setup = "su ops -c 'git -C /srv/app/lib checkout -q v1'", check = "grep two /srv/app/lib/f" },
      {
        script = [[git.repo { src = "/srv/origin", dest = "/srv/x", branch = "typo" }]],
        fails = "no branch or tag typo",
      },
      { script = [[git.repo { src = "/srv/absent", dest = "/srv/x" }]], fails = "cannot be read" },
      { script = [[git.repo { src = "/srv/origin", dest = "/srv" }]], fails = "neither" },
      {
        script = [[git.repo { src = "/srv/origin", dest = "/srv/x", commit = "0123456" }]],
        fails = "no commit",
        check = "test ! -e /srv/x",
      },
      { script = [[git.repo { src = "--upload-pack=a:b", dest = "/srv/x" }]], fails = "`src`", code = 2 },
      {
        setup = "cd /root/.ssh; ssh-keygen -qt ed25519 -N '' -f id_ed25519; cat id_ed25519.pub >>authorized_keys",
        script = [[git.repo { src = "root@@HOST@:/srv/origin", dest = "/srv/ssh" }]],
        plan = false,
        fails = "Host key verification failed",
      },
      {
        script = [[git.repo { src = "root@@HOST@:/srv/origin", dest = "/srv/ssh", ssh_keyscan = true }]],
        check = "grep two /srv/ssh/f; ssh-keygen -F @HOST@ -f /root/.ssh/known_hosts",
      },
      {
        script = [[git.repo { src = "/srv/origin", dest = "/srv/main" }
git.worktree { worktree = "/srv/a tree", repo = "/srv/main", new_branch = "mine", commitish = "origin/other" }
git.worktree { worktree = "/srv/loose", repo = "/srv/main", detached = true }]],
        check = [[test "$(cat '/srv/a tree/f' /srv/loose/f | xargs)" = "one two"]],
      },
      {
        setup = GIT .. "cd /srv/origin; git checkout -q other; commit f newer; git checkout -q main",
        plan = { "no-change", "will-change", "no-change" },
        check = "grep newer '/srv/a tree/f'",
      },
      {
        setup = GIT
          .. "rm -r '/srv/a tree'; cd /srv/origin; git checkout -q other; commit f newest; git checkout -q main",
        plan = { "no-change", "will-change", "no-change" },
        check = "grep newest '/srv/a tree/f'",
      },
      { script = [[git.worktree { worktree = "/srv/main", present = false }]], fails = "not a linked working tree" },
      {
        setup = "touch /srv/loose/mine",
        script = [[git.worktree { worktree = "/srv/loose", present = false }]],
        fails = "has local changes",
      },
      { setup = GIT .. "cd /srv/loose; commit mine work", fails = "commits on no branch" },
    },
    remove = [[git.worktree { worktree = "/srv/a tree", present = false }
git.worktree { worktree = "/srv/loose", present = false, force = true }]],
    check_removed = "test ! -e /srv/loose; test $(git -C /srv/main worktree list | wc -l) = 1",
  },
  {
    name = "a bare repository and settings",
    setup = "git config --global --add safe.directory /foreign",
    script = [[
      git.bare_repo { path = "/srv/git/a.git" }
      git.bare_repo { path = "/srv/git/b.git", user = "ops" }
      git.config { key = "receive.denyDeletes", value = true, repo = "/srv/git/a.git" }
      git.config { key = "alias.odd", value = "-it's $x\n\"é\"", system = true }
      git.config { key = "safe.directory", value = "/srv/(a)*", multi_value = true }]],
    check = [[export HOME=/root
      test "$(git -C /srv/git/a.git config receive.denydeletes) $(stat -c %U /srv/git/b.git/HEAD)" = "true ops"
      test "$(git config --system alias.odd | tr '\n' ' ')" = "-it's \$x \"é\" "
      test "$(git config --get-all safe.directory | tr '\n' ' ')" = "/foreign /srv/(a)* "]],
    steps = {
      {
        script = [[git.bare_repo { path = "/srv/git/a.git", user = "pw" }]],
        check = "test $(stat -c %U /srv/git/a.git/HEAD) = pw",
      },
      {
        script = [[git.config { key = "receive.denyDeletes", value = false, repo = "/srv/git/a.git" }]],
        check = "test $(stat -c %U /srv/git/a.git/config) = pw; grep -i 'denyDeletes = false' /srv/git/a.git/config",
      },
      { script = [[git.bare_repo { path = "/srv/git", present = false }]], fails = "not a bare" },
      {
        script = [[git.config { key = "a.b", value = 1, repo = "/srv/git" }]],
        fails = "/srv/git is not a git repository",
      },
    },
    remove = [[
      git.config { key = "safe.directory", value = "/srv/(a)*", present = false }
      git.config { key = "alias.odd", system = true, present = false }
      git.config { key = "a.b", repo = "/srv/gone", present = false }
      git.bare_repo { path = "/srv/git/a.git", present = false }]],
    check_removed = [[export HOME=/root; test "$(git config --get-all safe.directory)" = /foreign; test ! -e /srv/git/a.git
      ! git config alias.odd]],
  },
  {
    name = "a closed tree that an earlier line gives to its user is no error in the plan",
    data = [[ssh_user = "ops"]],
    setup = [[git init -q /srv/origin; git -C /srv/origin -c user.name=a -c user.email=a@b commit -q --allow-empty -m a
      git clone -q /srv/origin /srv/app; chown -R ops /srv/origin; chmod 700 /srv/app]],
    script = [[files.directory { path = "/srv/app", user = "ops", recursive = true, _sudo = true }
      git.repo { src = "/srv/origin", dest = "/srv/app" }]],
    plan = { "will-change", "may-change" },
    first = { "executed-changed", "skipped" },
  },
  {
    name = "a clone of a clone that is only planned is no error",
    setup = "git init -q /srv/origin; git -C /srv/origin -c user.name=a -c user.email=a@b commit -q --allow-empty -m a",
    script = [[git.repo { src = "/srv/origin", dest = "/srv/mirror" }
      git.repo { src = "/srv/mirror", dest = "/srv/app" }]],
    plan = { "will-change", "may-change" },
    check = "git -C /srv/app rev-parse HEAD",
  },
  {
    name = "moved tags and submodules that go are followed, in another user's tree with LFS's settings",
    needs = "git",
    setup = ORIGIN .. [[git init -qb main /srv/top; cd /srv/top; git submodule -q add /srv/origin lib
      git submodule -q add /srv/origin 'old lib'; git commit -qm lib; git tag nightly]],
    script = [[git.repo { src = "/srv/top", dest = "/srv/app", update_submodules = true, fetch_tags = true, user = "ops" }]],
    check = "grep two /srv/app/lib/f",
    steps = {
      {
        setup = GIT .. [[cd /srv/top; git rm -q lib 'old lib'; mkdir -p lib; commit lib/f vendored; commit lib/g theirs
          git tag -f nightly; cd /srv/app; echo mine >lib/g; echo mine >'old lib/untracked'
          git config -f .git/config lfs.repositoryformatversion 0
          git config -f .git/config filter.lfs.process 'git-lfs filter-process']],
        fails = "would be overwritten",
        check = "cd /srv/app; test $(cat lib/f lib/g 'old lib/f' | tr -d '\\n') = twominetwo",
      },
      {
        setup = "rm /srv/app/lib/g",
        check = [[cd /srv/app; test "$(cat lib/f) $(ls -A 'old lib')" = "vendored untracked"
          test "$(su ops -c 'git rev-parse nightly; git status --porcelain -uno')" = "$(git -C /srv/top rev-parse nightly)"]],
      },
      {
        setup = [[git -C /srv/top tag -fam moved nightly HEAD~1
          su ops -c 'cd /srv/app; git config fetch.prune true; git tag mine']],
        check = [[test "$(su ops -c 'git -C /srv/app rev-parse nightly')" = "$(git -C /srv/top rev-parse nightly)"
          su ops -c 'git -C /srv/app rev-parse --verify mine']],
      },
      { setup = "git config -f /srv/app/.git/config filter.lfs.process cat", fails = "sets filter.lfs.process" },
      {
        script = [[git.repo { src = "/srv/top", dest = "/srv/x", recursive_submodules = true }]],
        fails = "needs `update_submodules",
        code = 2,
      },
      {
        script = [[for _, path in ipairs { "/a", "/b" } do git.config { key = "safe.directory", value = path } end]],
        fails = "multi_value",
        code = 2,
      },
    },
  },
}
