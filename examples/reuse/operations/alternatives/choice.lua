return operation {
  summary = "Keep a link of Debian's alternatives at one program, whatever is installed later.",
  example = [[alternatives.choice { link = "editor", path = "/usr/bin/vim.basic" }]],
  subject = "link",
  args = {
    link = { "string", required = true, doc = "Its name, such as `editor`." },
    path = { "path", required = true, doc = "The program, which must be among its alternatives." },
  },
  observe = function(args)
    return { link = facts.alternatives.link(args.link) }
  end,
  plan = function(args, seen)
    local wanted = { path = args.path, manual = true }
    if not seen.link then
      -- In a plan this is `may-change` if a package above could supply it.
      missing("there is no alternative named " .. args.link)
    elseif seen.link.path ~= wanted.path or not seen.link.manual then
      return change.update {
        target = args.link,
        before = seen.link,
        after = wanted,
        run = { "update-alternatives", "--set", args.link, args.path },
        expect = { link = wanted },
        stale = { fs.lookup("/etc/alternatives") },
      }
    end
  end,
}
