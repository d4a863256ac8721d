local paths = require "deploy.files.paths"

local FOLDER = "/etc/sudoers.d"
local ATTRIBUTES = { user = 0, group = 0, mode = "440" }

return operation {
  summary = "Keep a file of rules in `/etc/sudoers.d`, checked by `visudo` before it is swapped in, or absent.",
  details = "The whole file is this operation's. `visudo` checks it together with the other files.",
  example = [[server.sudoers { filename = "backup", rules = "backup ALL=(root) NOPASSWD: /usr/bin/rsync" }]],
  subject = "filename",
  args = {
    filename = { "string", required = true, doc = "The file's name. sudo skips one that holds a dot or ends in `~`." },
    rules = { "list", doc = "Its lines, as sudoers(5) has them." },
    present = { "boolean", default = true, doc = "false removes the file." },
  },
  prepare = function(args)
    if not args.filename:find("^[^./%c]*[^./%c~]$") then
      refuse(("sudo would not read %q: `filename` cannot hold a dot or a slash, or end in ~"):format(args.filename))
    elseif args.present and not args.rules then
      refuse("server.sudoers needs `rules`, unless `present = false`")
    end
    args.path = FOLDER .. "/" .. args.filename
  end,
  observe = function(args, seen)
    local observed = paths.observe(args.path, args, seen, "sha256")
    observed.tools = args.present and facts.server.account_tools()
    return observed
  end,
  exists = paths.exists,
  plan = function(args, seen)
    if not args.present then
      return paths.remove(args.path, seen.at.entry, "file", {})
    elseif not seen.tools.visudo then
      missing("visudo is not installed; it comes with sudo")
    elseif seen.at.target.missing_parents[1] then
      missing(FOLDER .. " does not exist; it comes with sudo")
    end
    local content = args.rules and fs.content((table.concat(args.rules, "\n"):gsub("([^\n])$", "%1\n")))
    return paths.file(args.path, seen.at, content, ATTRIBUTES, seen)
  end,
}
