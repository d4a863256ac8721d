return role {
  summary = "The folder and front page of a static site.",
  example = [[site { domain = "example.org" }]],
  args = {
    domain = { "string", required = true, doc = "The site's name." },
    title = { "string", default = "Welcome", doc = "The front page's title." },
    root = {
      "path",
      doc = "Where its files are; by default /srv/DOMAIN.",
      default = function(args)
        return "/srv/" .. args.domain
      end,
    },
  },
  run = function(args)
    files.directory { path = args.root, mode = "755" }
    files.template { src = "index.html.j2", dest = args.root .. "/index.html", mode = "644" }
  end,
}
