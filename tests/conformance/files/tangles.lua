-- Scripts whose operations meet on the same files.
local BOTH = { "debian", "busybox" }

return {
  {
    name = "repoints a link that is part of a loop",
    hosts = BOTH,
    setup = "ln -s loop /srv/loop",
    script = [[files.link { path = "/srv/loop", target = "elsewhere" }]],
    check = [[test "$(readlink /srv/loop)" = elsewhere]],
  },
  {
    name = "backs up one file twice under one name",
    hosts = BOTH,
    setup = "cd /srv; echo old >a; ln a a.backup-$(stat -c %i a)",
    script = [[files.link { path = "/srv/a", target = "b", force = true }]],
    check = 'test -L /srv/a\ntest "$(cat /srv/a.backup-*)" = old',
  },
  {
    name = "warns of a conflict over an owner who does not exist yet",
    script = [[
      server.group { group = "team" }
      files.file { path = "/srv/a", group = "team" }
      files.put { dest = "/srv/a", content = "a", group = 4500 }
    ]],
    plan_shows = "deploy.lua:2 and deploy.lua:3 may undo each other on /srv/a",
    second = { "skipped", "executed-changed", "executed-changed" },
    check = [[test "$(stat -c %g /srv/a)" = 4500]],
  },
  {
    name = "warns of conflicts through links and trees",
    setup = "mkdir /srv/d; touch /srv/other",
    script = [[
      files.put { dest = "/srv/a", content = "a" }
      files.link { path = "/srv/a", target = "other", force = true }
      files.directory { path = "/srv/d", user = "ops", recursive = true }
      files.file { path = "/srv/d/file" }
      files.file { path = "/srv/b" }
      files.directory { path = "/srv/b", force = true }
    ]],
    plan = "will-change",
    plan_shows = {
      "deploy.lua:1 and deploy.lua:2 undo each other",
      "deploy.lua:3 and deploy.lua:4 undo each other",
      "deploy.lua:5 and deploy.lua:6 undo each other, so the next run will fail",
    },
    second = false,
    check = "test -d /srv/b",
  },
}
