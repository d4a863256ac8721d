return fact {
  summary = "A link of Debian's alternatives: its `path`, and whether that is a `manual` choice; or false.",
  args = { { "string", name = "link", required = true, doc = "Its name, such as `editor`." } },
  requires = "update-alternatives",
  command = function()
    return { "update-alternatives", "--get-selections" }
  end,
  parse = function(out, link)
    for name, mode, path in out.stdout:gmatch("(%S+) +(%S+) +([^\n]*)") do
      if name == link then
        return { path = path, manual = mode == "manual" }
      end
    end
    return false
  end,
}
