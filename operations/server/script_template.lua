local render = require "deploy.files.render"
local script = require "operations.server._script"

return script {
  summary = "Render a Jinja template, and run the result as a script on the host.",
  example = [[server.script_template { src = "join.sh.j2", data = { cluster = "blue" } }]],
  args = render.args { "string", required = true, doc = "The template on the controller." },
  prepare = render.prepare,
}
