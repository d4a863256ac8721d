local function block(body, options)
  return ('owned("app", { %s }, function()\n%s\nend)\n'):format(options or "", body)
end

local function named(list)
  return block(("apt.packages { packages = { %s } }"):format(list))
end

local function installed(names)
  return ([[test "$(ls /opt | sed -n 's/.version$//p' | xargs)" = "%s"]] .. "\n"):format(names)
end

local function package(name, fields)
  fields = fields or {}
  fields.name, fields.version = name, "1.0"
  return fields
end

return {
  {
    name = "a block removes what it installed with its dependencies, unless another package needs it",
    hosts = { "debian", "debian13" },
    slow_on = "debian13",
    apt = {
      package("demo", { depends = "lib, old, shared", provides = "webserver" }),
      package("addon", { depends = "demo", files = { ["/etc/addon.conf"] = "x" } }),
      package("foreign", { depends = "tool, shared" }),
      package "lib",
      package "old",
      package "shared",
      package "tool",
      package "mine",
      package "spare",
    },
    setup = [[apt-get update; apt-get install -y mine old; apt-mark auto old
      echo 'APT::Get::Purge "true"; APT::Get::AutomaticRemove "true";' >/run/eager]],
    script = named [["addon=1.0", "demo:all", "mine", "spare", "tool"]],
    check = installed "addon demo lib mine old shared spare tool",
    steps = {
      { script = named [["addon", "webserver", "spare", "tool"]], first = "skipped", second = false },
      {
        setup = "apt-get install -y foreign; cp /run/eager /etc/apt/apt.conf.d; : >/var/log/apt/history.log",
        script = named [["spare"]],
        plan = { "no-change", "no-change", "will-change", "no-change" },
        plan_shows = { "lib", "foreign needs it" },
        shows = "foreign needs it",
        check = installed "foreign mine old shared spare tool"
          .. [[test "$(grep -c '^Remove:' /var/log/apt/history.log)" = 1; ! grep Purge: /var/log/apt/history.log]],
      },
      {
        setup = "rm /etc/apt/apt.conf.d/eager",
        script = named [["lib"]],
        plan = "will-change",
        check = installed "foreign lib mine old shared tool",
      },
      {
        script = named [["webserver"]],
        plan = { "will-change", "may-change" },
        shows = "demo needs it",
        check = installed "demo foreign lib mine old shared tool",
      },
      { script = block "", second = {}, check = installed "foreign lib mine old shared tool" },
    },
  },
  {
    name = "each call's handlers are owed, and a package that another line names stays",
    slow = true,
    apt = {
      package("demo", { depends = "lib", provides = "webserver" }),
      package "lib",
      package "tool",
      package "spare",
    },
    setup = "apt-get update",
    script = [[
      local note = handler("note", function() server.shell { commands = "echo >>/run/noted" } end)
      owned("app", function()
        apt.packages { packages = "tool", _notify = note }
        server.packages { packages = "spare" }
        apt.packages { packages = "webserver" }
      end)]],
    check = installed "demo lib spare tool",
    steps = {
      {
        script = 'handler("note", function() server.shell { commands = "echo >>/run/noted" } end)\n'
          .. block [[apt.packages { packages = "demo" }]],
        check = installed "demo lib" .. [[test "$(wc -l </run/noted)" = 2]],
      },
      { setup = "apt-get remove -y demo lib", script = named [["demo"]], check = installed "demo lib" },
      {
        setup = ": >/var/log/apt/history.log",
        script = block "" .. [[apt.packages { packages = "lib" }]],
        check = installed "lib" .. "! grep '^Remove:.* lib' /var/log/apt/history.log",
      },
    },
  },
  {
    name = "packages that need each other go together, and of two alternatives one stays",
    apt = {
      package("hen", { depends = "egg" }),
      package("egg", { depends = "hen" }),
      package("foreign", { depends = "one | two" }),
      package "one",
      package "two",
    },
    setup = "apt-get update",
    script = named [["one", "two", "hen", "egg"]],
    second = false,
    check = "apt-get install -y foreign",
    steps = {
      {
        script = block "",
        plan = { "will-change", "no-change", "will-change", "no-change" },
        second = {},
        check = installed "foreign one",
      },
    },
  },
  {
    name = "holds and files go, and what the login needs stays",
    slow = true,
    data = [[ssh_user = "ops", _sudo = true]],
    apt = { package "demo", package "tool", package "lib", package("single", { depends = "lib" }) },
    setup = "apt-get update",
    script = block(
      [[apt.packages { packages = { "openssh-server", "openssh-sftp-server", "sudo", "bash", "sed", "tool" } }
      apt.packages { packages = "demo", hold = true }
      apt.deb { src = "@APT@/single_1.0_all.deb" }]],
      "adopt = true"
    ),
    check = [[test "$(apt-mark showhold)" = demo]],
    steps = {
      {
        setup = "apt-mark hold tool",
        script = block "",
        second = {},
        shows = { "/usr/sbin/sshd", "/usr/bin/sudo", "it is held", "apt says" },
        check = installed "lib tool" .. [[test "$(apt-mark showhold)" = tool
          test "$(dpkg -s openssh-server openssh-sftp-server sudo bash sed | grep -c 'ok installed')" = 5]],
      },
    },
  },
}
