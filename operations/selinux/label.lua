local paths = require "deploy.files.paths"

local PARTS = { "se_user", "se_role", "se_type", "se_level" }
local OPTIONS = { "--user=", "--role=", "--type=", "--range=" }

---@param args table
---@param label string
---@return string
local function wanted(args, label)
  local parts = { label:match("^([^:]*):([^:]*):([^:]*):?(.*)$") }
  for index, name in ipairs(PARTS) do
    parts[index] = args[name] or parts[index] or ""
  end
  return (table.concat(parts, ":"):gsub(":$", ""))
end

return operation {
  summary = "Keep parts of a path's SELinux label, whatever the policy says.",
  details = "`restorecon` takes it back, so prefer a rule from `selinux.context`. "
    .. "Where SELinux is off, it does nothing.",
  example = [[selinux.label { path = "/srv/site", se_type = "httpd_sys_content_t", recursive = true }]],
  subject = "path",
  args = {
    path = { "path", required = true, doc = "The file, folder or link." },
    se_user = { "string", doc = "The label's user." },
    se_role = { "string", doc = "Its role." },
    se_type = { "string", doc = "Its type." },
    se_level = { "string", doc = "Its level or range, as `ls -Z` shows it." },
    follow = { "boolean", default = true, doc = "false means a symbolic link at `path` itself." },
    recursive = { "boolean", default = false, doc = "Label all below it too. Links there are not followed." },
  },
  observe = function(args, seen)
    return {
      mode = facts.server.selinux(),
      node = fs.lookup(args.path, { follow = args.follow }),
      labels = seen.mode and facts.selinux.labels(seen.node.path, args.recursive),
    }
  end,
  plan = function(args, seen)
    if not seen.mode then
      return nil, "SELinux is off"
    elseif not seen.node.type then
      missing(args.path .. " does not exist")
    end
    paths.check_links(seen.node)
    local wrong, after = nil, json.list {}
    for index, label in ipairs(seen.labels) do
      after[index] = wanted(args, label)
      wrong = wrong or after[index] ~= label and label or nil
    end
    if not wrong and seen.labels[1] then
      return nil
    end
    local command = { "chcon", args.recursive and "-hR" or "-h" }
    for index, name in ipairs(PARTS) do
      command[#command + 1] = args[name] and OPTIONS[index] .. args[name]
    end
    command[#command + 1] = seen.node.path
    return change.update {
      target = "the label of " .. args.path,
      before = wrong,
      after = wrong and wanted(args, wrong),
      maybe = not wrong and "its label is known once it is there" or nil,
      run = command,
      expect = { labels = wrong and after },
      stale = { facts.selinux.mislabelled },
    }
  end,
}
