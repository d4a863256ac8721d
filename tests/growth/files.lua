return {
  {
    run = "slow",
    { [[files.put { dest = "/srv/" .. n, content = "number " .. n }]], run = true },
    [[files.file { path = "/srv/" .. n, user = "ops" }]],
    [[files.directory { path = "/srv/" .. n }]],
    [[files.link { path = "/srv/" .. n, target = "/etc" }]],
    { [[files.template { src = "a.j2", dest = "/srv/" .. n, data = { n = n } }]], files = { ["a.j2"] = "{{ n }}" } },
    { [[files.sync { src = "site", dest = "/srv/" .. n }]], files = { ["site/index"] = "x" } },
    { [[files.unarchive { src = "a.tar", dest = "/srv/" .. n }]], controller = "echo x >x; tar cf a.tar x" },
    { [[files.download { src = "@HTTP@/a", dest = "/srv/" .. n }]], http = { ["/a"] = "x" } },
  },
  {
    each = "echo old >/srv/$n",
    run = "slow",
    [[files.attributes { path = "/srv/" .. n, mode = "600" }]],
    [[files.copy { src = "/srv/" .. n, dest = "/opt/" }]],
    { [[files.get { src = "/srv/" .. n, dest = "fetched/" .. n }]], long = true },
    {
      [[files.acl { path = "/srv/" .. n, user = "ops", permissions = "r" }]],
      quadratic = "any other path may be the same file, so each change has every ACL that was read looked at again",
    },
    { [[files.move { src = "/srv/" .. n, to = "/opt/" .. n }]], run = false },
    { [[files.flags { path = "/srv/" .. n, flags = "+d" }]], run = false },
  },
  [[files.temporary { prefix = "t" .. n }]],
  { [[files.rsync { src = "site/", dest = "/srv/" .. n }]], files = { ["site/index"] = "x" } },
  {
    run = "slow",
    { [[files.line { path = "/srv/list", line = "entry " .. n }]], run = true },
    { [[files.line { path = "/srv/list", line = n .. "=on", match = "^" .. n .. "=" }]], name = "by a pattern" },
    { [[files.line { path = "/srv/list", line = "entry " .. n, mode = "600" }]], name = "in a private file" },
    [[files.block { path = "/srv/list", marker = "# {mark} " .. n, content = "entry " .. n }]],
    [[files.ini { path = "/srv/app.ini", section = "main", key = "key" .. n, value = n }]],
    {
      [[files.json { path = "/srv/app.json", key = "key" .. n, value = n }]],
    },
    {
      [[files.replace { path = "/srv/list", text = "^" .. n .. "=off", replace = n .. "=on" }]],
      each = "echo $n=off >>/srv/list",
    },
    [[files.edit { path = "/srv/list", edit = function(text)
      return (text or ""):find(n, 1, true) and text or (text or "") .. n .. "\n"
    end }]],
  },
  {
    [[ssh.known_host { host = "host" .. n, public_keys = KEY }]],
    long = true,
    within = [[local KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDkYp1zrM0VxIYzNqs6BpXCWVPSlM2RBxdfXsMbhLJq9" ...]],
    run = "slow",
  },
  {
    [[ssh.keypair { path = "/srv/key" .. n }]],
    long = true,
  },
  [[tls.key { path = "/srv/key" .. n }]],
  [[tls.dhparam { path = "/srv/parameters" .. n }]],
  {
    setup = "openssl genpkey -algorithm ed25519 -out /srv/key",
    [[tls.csr { path = "/srv/request" .. n, key = "/srv/key", names = "example.org" }]],
    [[tls.certificate { path = "/srv/certificate" .. n, key = "/srv/key", names = "example.org" }]],
  },
  {
    setup = [[git init -q /srv/app; git -C /srv/app -c user.name=a -c user.email=a@b commit -q --allow-empty -m one]],
    [[git.repo { src = "/srv/app", dest = "/srv/" .. n }]],
    [[git.bare_repo { path = "/srv/" .. n }]],
    [[git.worktree { worktree = "/srv/" .. n, repo = "/srv/app", new_branch = "b" .. n }]],
    {
      [[git.config { key = "alias.a" .. n, value = "status", system = true }]],
      run = "slow",
      quadratic_run = "each change is verified by listing all settings again",
    },
  },
}
