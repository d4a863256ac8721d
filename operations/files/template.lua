local upload = require "operations.files._upload"

return upload {
  summary = "Keep a file equal to a rendered Jinja template.",
  details = "`host`, `inventory`, `facts`, a role's arguments and the keys of `data` are in scope.",
  example = [[files.template { src = "site.conf.j2", dest = "/etc/nginx/conf.d/site.conf", data = { port = 8080 } }]],
  args = {
    src = { "local_path", required = true, doc = "The template on the controller." },
    data = { "table", doc = "Further names for the template." },
    trim_blocks = { "boolean", default = false, doc = "Drop the newline after a block tag, as Ansible does." },
    lstrip_blocks = { "boolean", default = false, doc = "Drop the spaces before a block tag." },
  },
  prepare = function(args)
    local options = { trim_blocks = args.trim_blocks, lstrip_blocks = args.lstrip_blocks }
    args.content, args.data = render_template(args.src, args.data, options), nil
    args.file_name = args.src:match("[^/]*$"):gsub("%.j2$", "")
  end,
}
