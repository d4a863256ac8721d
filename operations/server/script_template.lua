local script = require "operations.server._script"

return script {
  summary = "Render a Jinja template, and run the result as a script on the host.",
  example = [[server.script_template { src = "join.sh.j2", data = { cluster = "blue" } }]],
  args = {
    src = { "string", required = true, doc = "The template on the controller." },
    data = { "table", doc = "Further names for the template." },
    trim_blocks = { "boolean", default = false, doc = "Drop the newline after a block tag, as Ansible does." },
    lstrip_blocks = { "boolean", default = false, doc = "Drop the spaces before a block tag." },
  },
  prepare = function(args)
    local options = { trim_blocks = args.trim_blocks, lstrip_blocks = args.lstrip_blocks }
    args.content, args.data = render_template(args.src, args.data, options), nil
  end,
}
