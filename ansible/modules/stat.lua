local stat = require "ansible.modules._stat"
local values = require "ansible.values"

--- What only a program on the host can tell, and so not of a file that a plan has yet to write.
local OF_THE_HOST = { "atime", "ctime", "inode", "dev", "readable", "writeable", "executable", "blocks", "block_size" }

--- The fields for a path that an earlier task may change.
---@param args table
---@param task AnsibleTask
---@param node Node
---@param unsure any An unknown value.
---@return table
local function foreseen(args, task, node, unsure)
  local fields = stat.fields(args.path, node)
  for _, name in ipairs(OF_THE_HOST) do
    fields[name] = unsure
  end
  fields.pw_name, fields.gr_name = node.user or unsure, node.group or unsure
  if args.get_mime then
    fields.mimetype, fields.charset = unsure, unsure
  end
  if args.get_checksum and node.type == "file" then
    fields.checksum = stat.planned_checksum(task, args.path, node, args.checksum_algorithm) or unsure
  end
  return fields
end

---@param args table
---@param status table
---@return table
local function read(args, status)
  local fields = stat.fields(args.path, status)
  fields.readable, fields.writeable, fields.executable = status.readable, status.writable, status.executable
  fields.blocks, fields.block_size, fields.checksum = status.blocks, status.block_size, status.checksum
  if args.get_mime then
    fields.mimetype, fields.charset = status.mime_type or "unknown", status.charset or "unknown"
  end
  return fields
end

return ansible.module {
  summary = "Tell what is at a path.",
  differences = { "The result has no `attributes`, `attr_flags`, `version` or `device_type`." },
  args = {
    path = { "path", required = true, aliases = { "dest", "name" } },
    follow = { "bool", default = false },
    get_checksum = { "bool", default = true },
    checksum_algorithm = stat.checksum_algorithm,
    get_mime = { "bool", default = true, aliases = { "mime", "mime_type", "mime-type" } },
    get_attributes = { "bool", default = true, aliases = { "attr", "attributes" } },
  },
  reads_only = true,
  run = function(args, task)
    if args.path == "" then
      return { stat = { exists = false } }
    end
    if (args.path .. "/"):find("^~/") then
      args.path = task:get(fs.lookup "~").path .. args.path:sub(2)
    end
    local lookup = fs.lookup(args.path, { follow = args.follow })
    local checksum = args.get_checksum and args.checksum_algorithm or nil
    local asked = facts.files.status(args.path, args.follow, checksum, args.get_mime)
    local node, status = stat.try(task, lookup, asked)
    node = node or task:get(lookup)
    if node.blocked_by then
      task:fail "Not a directory"
    elseif not node.type then
      return { stat = { exists = false } }
    end
    local fields = status and read(args, status) or foreseen(args, task, node, values.unknown(task.frame.source))
    fields.exists, fields.lnk_target = true, node.target
    fields.lnk_source = node.target and task:get(fs.lookup(args.path, { follow = true })).path
    return { stat = fields }
  end,
}
