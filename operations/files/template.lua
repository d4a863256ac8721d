local render = require "deploy.files.render"
local upload = require "operations.files._upload"

local arguments = render.args { "local_path", doc = "The template on the controller." }
arguments.content = { "string", doc = "The template's text, in place of `src`." }

return upload {
  summary = "Keep a file equal to a rendered Jinja template.",
  details = "`host`, `inventory`, `facts`, a role's arguments and the keys of `data` are in scope.",
  example = [[files.template { src = "site.conf.j2", dest = "/etc/nginx/conf.d/site.conf", data = { port = 8080 } }]],
  args = arguments,
  prepare = function(args)
    if (args.src == nil) == (args.content == nil) then
      refuse("files.template needs either `src` or `content`; a nil value counts as missing")
    end
    render.prepare(args)
    args.file_name = args.src and args.src:match("[^/]*$"):gsub("%.j2$", "")
  end,
}
