local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"

local FOLDER = "/etc/sudoers.d"
local ATTRIBUTES = { user = 0, group = 0, mode = "440" }

--- Whether sudo's main file surely leaves the folder out. Any other file that it includes might bring it in.
---@param main Node
---@return boolean
local function is_left_out(main)
  return main.content ~= nil and not ("\n" .. main.content):find("\n[ \t]*[#@]include%l*[ \t]")
end

---@param args table
---@return Content?
local function content_of(args)
  return args.rules and fs.content((table.concat(args.rules, "\n"):gsub("([^\n])$", "%1\n")))
end

return operation {
  summary = "Keep a file of rules in `/etc/sudoers.d`, checked by `visudo` before it is swapped in, or absent.",
  details = "The whole file is this operation's. `visudo` checks it together with the other files. "
    .. "It is an error if `/etc/sudoers` includes nothing.",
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
    observed.main = args.present and fs.lookup("/etc/sudoers", { follow = true, detail = "content" })
    return observed
  end,
  exists = paths.exists,
  owns = function(args, seen)
    local left = { type = "file", sha256 = (content_of(args) or {}).sha256 }
    return args.present and merge(resources.at(seen.at.target, left), { found = false })
  end,
  plan = function(args, seen)
    if not args.present then
      return paths.remove(args.path, seen.at.entry, "file", {})
    elseif not seen.tools.visudo then
      missing("visudo is not installed; it comes with sudo")
    elseif seen.at.target.missing_parents[1] then
      missing(FOLDER .. " does not exist; it comes with sudo")
    elseif is_left_out(seen.main) then
      refuse(("sudo would not read %s; first add the line `@includedir %s` to /etc/sudoers"):format(args.path, FOLDER))
    end
    local content = content_of(args)
    local written = paths.file(args.path, seen.at, content, ATTRIBUTES, seen)
    if written and content and seen.at.target.type and content.sha256 ~= seen.at.target.sha256 then
      written.if_undone = "give all its `rules` in one call, or each call its own `filename`"
    end
    return written
  end,
}
