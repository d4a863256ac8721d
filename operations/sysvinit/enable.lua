local resources = require "deploy.files.resources"
local service = require "deploy.services.operations"

local KINDS = { start = "S", stop = "K" }

--- The changes that leave `name` as the service's only link in one runlevel's folder.
---@param changes Change[]
---@param args table
---@param folder Node
---@param name string
local function keep_link(changes, args, folder, name)
  local is_there = false
  for _, entry in ipairs(folder.entries) do
    local path = folder.path .. "/" .. entry.path
    if entry.path == name then
      is_there = true
    elseif entry.type == "link" and entry.path:match("^[SK]%d%d(.*)$") == args.service then
      changes[#changes + 1] = change.delete { target = path, run = fs.remove { path = path } }
    end
  end
  if not is_there then
    local link = fs.link { path = folder.path .. "/" .. name, target = "../init.d/" .. args.service }
    changes[#changes + 1] = change.create { target = link.path, run = link }
  end
end

return operation {
  summary = "Keep an init script's links in `/etc/rcN.d`, with the given priorities.",
  details = "Other runlevels are left as they are. "
    .. "Where insserv orders the scripts, use `enabled` of `sysvinit.service`.",
  example = [[sysvinit.enable { service = "cron", start_priority = 90 }]],
  subject = "service",
  args = {
    service = { "string", required = true, doc = "The script's name in `/etc/init.d`." },
    start_priority = { "integer", default = 20, doc = "0 to 99. Lower ones start first." },
    stop_priority = { "integer", default = 80, doc = "0 to 99. Lower ones stop first." },
    start_levels = { "list", default = { 2, 3, 4, 5 }, doc = "The runlevels that start it." },
    stop_levels = { "list", default = { 0, 1, 6 }, doc = "The runlevels that stop it." },
  },
  prepare = function(args)
    service.check_name("service", args.service)
    args.links = {}
    for kind, letter in pairs(KINDS) do
      local priority = args[kind .. "_priority"]
      if priority < 0 or priority > 99 then
        refuse(("`%s_priority` must be from 0 to 99"):format(kind))
      end
      for _, level in ipairs(args[kind .. "_levels"]) do
        local folder = ("/etc/rc%s.d"):format(level)
        if not tostring(level):find("^[0-6S]$") or args.links[folder] then
          refuse(("a runlevel is 0 to 6 or S, and is named only once; `%s_levels` holds %s"):format(kind, level))
        end
        args.links[folder] = ("%s%02d%s"):format(letter, priority, args.service)
      end
    end
  end,
  observe = function(args)
    local folders = {}
    for folder in pairs(args.links) do
      folders[folder] = fs.lookup(folder, { follow = true, tree = true })
    end
    return { script = fs.lookup("/etc/init.d/" .. args.service, { follow = true }), folders = folders }
  end,
  owns = function(args, seen)
    local list = {}
    for path, name in pairs(args.links) do
      local folder = seen.folders[path]
      local link = resources.at(
        { path = folder.path .. "/" .. name, umask = folder.umask },
        { type = "link", target = "../init.d/" .. args.service }
      )
      for _, entry in ipairs(folder.entries or {}) do
        if entry.path:match("^[SK]%d%d(.*)$") == args.service then
          link.exists, link.replaces = true, entry.path ~= name and folder.path .. "/" .. entry.path or link.replaces
        end
      end
      list[#list + 1] = link
    end
    return list
  end,
  plan = function(args, seen)
    if seen.script.type ~= "file" then
      missing(("the service %s does not exist"):format(args.service))
    end
    local changes = {}
    for path, name in pairs(args.links) do
      local folder = seen.folders[path]
      keep_link(changes, args, folder.entries and folder or missing(path .. " does not exist"), name)
    end
    return changes
  end,
}
