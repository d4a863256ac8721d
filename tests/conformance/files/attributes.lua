return {
  {
    name = "whatever is at a path gets its owner, mode and time",
    hosts = { "debian", "busybox" },
    setup = "cd /srv; mkdir folder; echo x >file; ln -s file link; ln -s file own; mkfifo pipe",
    script = [[
      files.attributes { path = "/srv/folder", mode = "o-rx" }
      files.attributes { path = "/srv/link", mode = "600", mtime = 86400 }
      files.attributes { path = "/srv/own", user = "ops", follow = false }
      files.attributes { path = "/srv/pipe", user = "ops" }
      files.attributes { path = "/srv/new", if_missing = "create", mode = "640" }
      files.attributes { path = "/srv/absent", if_missing = "skip", mode = "640" }]],
    check = [[cd /srv; test "$(echo $(stat -c %a:%U folder file own pipe new))" = "750:root 600:root 777:ops 644:ops 640:root"
      test "$(stat -c %Y file)" = 86400
      test ! -e absent]],
    steps = {
      { script = [[files.attributes { path = "/srv/absent", mode = "640" }]], plan = false, fails = "does not exist" },
      { script = [[files.attributes { path = "/srv/folder", type = "file" }]], plan = false, fails = "not a file" },
    },
  },
  {
    name = "flags are added, removed and set, also by a role's task",
    needs = "chattr",
    setup = "cd /srv; touch a b c; chattr +A a b c",
    files = { ["roles/flag/tasks/main.yml"] = "- file: path=/srv/c attributes=d" },
    script = [[
      files.flags { path = "/srv/a", flags = "+d" }
      files.flags { path = "/srv/b", flags = "-Ai" }
      ansible.role { role = "flag" }]],
    check = [[cd /srv; test "$(echo $(lsattr a b c | tr -d e-))" = "dA a b d c"]],
  },
  {
    name = "a put can replace a link, copy on the host, own its folders and leave a secret readable",
    setup = "cd /srv; echo real >real; ln -s real link",
    script = [[
      files.put { dest = "/srv/link", content = "own", follow = false }
      files.put { dest = "/srv/a/b/", from = "/srv/real", user = "ops", parents_mode = "750" }
      files.put { dest = "/srv/open", content = secret.wrap "a long password", protect_secrets = false }
      files.put { dest = "/srv/real", content = "new", backup = "~" }]],
    second = { "skipped", "executed-changed", "skipped", "skipped" },
    hides = "a long password",
    check = [[cd /srv; test ! -h link
      test "$(echo $(stat -c %a:%U a a/b a/b/real open))" = "750:ops 750:ops 644:ops 644:root"
      grep -x real real.0.*~]],
  },
}
