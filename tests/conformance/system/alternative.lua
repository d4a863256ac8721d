local function tool(arguments)
  return ('server.alternative { alternative = "tool", %s }\n'):format(arguments)
end

local function is(word, mode)
  return ([[test "$(/usr/local/bin/tool)" = %s
update-alternatives --display tool | head -n 1 | grep -w %s
]]):format(word, mode)
end

local function refused(arguments, why, code)
  return { script = tool(arguments), plan = false, fails = why, code = code }
end

local PROGRAMS =
  [[for name in one two three; do printf '#!/bin/sh\necho %s\n' $name >/opt/$name; chmod +x /opt/$name; done
]]
local ONE, TWO = 'path = "/opt/one", ', 'path = "/opt/two", '

return {
  needs = "update-alternatives",
  {
    name = "selects a program and mends the links",
    setup = PROGRAMS,
    script = tool(ONE .. 'link = "/usr/local/bin/tool"')
      .. tool(TWO .. "priority = 90, selected = false")
      .. tool(ONE)
      .. [[files.link { path = "/etc/alternatives/tool", target = "/opt/one" }]],
    plan = { "will-change", "will-change", "no-change", "no-change" },
    check = is("one", "manual"),
    steps = {
      { setup = "update-alternatives --auto tool", script = tool(ONE), check = is("one", "manual") },
      { setup = "ln -sf /opt/three /etc/alternatives/tool", check = is("one", "manual") },
      { setup = "rm /etc/alternatives/tool", check = is("one", "manual") },
      { setup = "ln -sf /opt/three /usr/local/bin/tool", check = is("one", "manual") },
      { script = tool(ONE .. "auto = true"), check = is("two", "auto") },
      { script = tool(ONE .. "priority = 99, selected = false"), check = is("one", "auto") },
      { script = tool(TWO), check = is("two", "manual") },
      { script = tool(TWO .. "present = false"), check = is("one", "auto") },
      refused('path = "/opt/absent"', "/opt/absent does not exist"),
      refused(ONE .. 'link = "/usr/bin/tool"', "the link of tool is /usr/local/bin/tool"),
      refused('path = "one"', "absolute paths", 2),
    },
    remove = tool(ONE .. "present = false"),
    check_removed = "test ! -L /usr/local/bin/tool\n! update-alternatives --display tool",
  },
  {
    name = "keeps followers and another's file",
    setup = PROGRAMS
      .. "update-alternatives --install /usr/local/bin/tool tool /opt/one 10 --slave /usr/local/bin/aide aide /opt/three",
    script = tool(ONE .. "priority = -5"),
    check = is("one", "manual") .. [[test "$(/usr/local/bin/aide)" = three
      update-alternatives --display tool | grep 'priority -5']],
    steps = {
      {
        script = [[server.alternative { alternative = "new", path = "/opt/one", link = "/opt/two" }]],
        fails = "/opt/two is a file that is no part of new",
        check = "test ! -L /etc/alternatives/new",
      },
      { script = [[server.alternative { alternative = "new", path = "/opt/one" }]], fails = "give `link`" },
    },
  },
}
