local SORT = [[local function sorted(text, extra)
  local words = { extra }
  for word in (text or ""):gmatch("%S+") do
    words[#words + 1] = word ~= extra and word or nil
  end
  table.sort(words)
  return table.concat(words, "\n") .. "\n"
end
]]

return {
  {
    name = "keeps a file as a function makes it",
    script = SORT .. [[files.edit { path = "/srv/a/list", edit = sorted, with = "m", user = "ops", mode = "640" }]],
    check = [[test "$(cat /srv/a/list) $(stat -c '%U %a' /srv/a/list /srv/a | xargs)" = "m ops 640 root 755"]],
    steps = {
      { setup = "echo z a >>/srv/a/list", check = [[test "$(xargs </srv/a/list)" = "a m z"]] },
      {
        script = [[files.edit { path = "/srv/a/list", mode = "600", edit = function() end }]],
        first = "skipped",
        check = [[test "$(stat -c %a /srv/a/list)" = 640]],
      },
      {
        script = [[files.edit { path = "/srv/a/list", edit = function(text) return text .. "x\n" end }]],
        fails = "would change on every run",
        check = "! grep -q x /srv/a/list",
      },
      {
        script = [[files.edit { path = "/srv/a/list", may_repeat = true, edit = function(old) return old .. "x\n" end }]],
        second = false,
        check = [[test "$(xargs </srv/a/list)" = "a m z x"]],
      },
      { script = [[files.edit { path = "/srv/a/list", edit = function() return {} end }]], fails = "not a table" },
      { script = [[files.edit { path = "/srv/b", create = false, edit = tostring }]], fails = "/srv/b does not exist" },
    },
    remove = [[files.edit { path = "/srv/a/list", edit = function() return false end }]],
    check_removed = "test ! -e /srv/a/list",
  },
  {
    name = "keeps a crontab as a function makes it",
    setup = [[printf '1 * * * * /opt/old/a\n2 * * * * b --token=private\n' | crontab -u ops -]],
    script = [[crontab.edit { user = "ops", edit = function(text) return (text:gsub("/old/", "/new/")) end }]],
    hides = "private",
    check = [[test "$(crontab -u ops -l | cut -d' ' -f6 | xargs)" = "/opt/new/a b"]],
    steps = {
      {
        script = [[crontab.edit { user = "ops", edit = function() return "no job\n" end }]],
        fails = "bad minute",
        check = "crontab -u ops -l | grep -q /opt/new/a",
      },
    },
  },
}
