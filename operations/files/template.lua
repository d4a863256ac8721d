local render = require "deploy.files.render"
local upload = require "operations.files._upload"

return upload {
  summary = "Keep a file equal to a rendered Jinja template.",
  details = "`host`, `inventory`, `facts`, a role's arguments and the keys of `data` are in scope.",
  example = [[files.template { src = "site.conf.j2", dest = "/etc/nginx/conf.d/site.conf", data = { port = 8080 } }]],
  args = render.args { "local_path", required = true, doc = "The template on the controller." },
  prepare = function(args)
    render.prepare(args)
    args.file_name = args.src:match("[^/]*$"):gsub("%.j2$", "")
  end,
}
