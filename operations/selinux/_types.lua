-- The `se_type` of a call.
local types = {}

---@param args table
function types.check(args)
  if args.present and not args.se_type then
    refuse("`se_type` is needed, unless `present = false`")
  elseif args.se_type and not args.se_type:find("^%a[%w_.-]*$") then
    refuse(('`se_type` must be the name of a type, such as "httpd_sys_content_t", not %q'):format(args.se_type))
  end
end

--- The policy takes long to read, so the type is looked up only where the host has another, which may be its real name.
---@param args table
---@param has string|false|nil
---@return Fact?
function types.observe(args, has)
  if args.se_type and has ~= args.se_type and (args.present or has) then
    return facts.selinux.type(args.se_type)
  end
end

--- The name under which semanage lists the type.
---@param args table
---@param found table|false|nil What `types.observe` has read.
---@param what "file"|"port"
---@return string?
function types.real_name(args, found, what)
  local attributes = found and found.attributes or {}
  local suits = attributes[what .. "_type"] or what == "file" and attributes.device_node
  if args.present and found ~= nil and not suits then
    local problem = found and "%s is not a type for a %s" or "SELinux's policy has no type %s"
    missing(problem:format(args.se_type, what))
  end
  return found and found.name or args.se_type
end

return types
