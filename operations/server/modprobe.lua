local files = require "operations.server._module_files"

---@param args table
---@param name string
---@param id string The module's own name.
---@param modules table
---@return Change?
local function load_or_unload(args, name, id, modules)
  if (modules[id] ~= nil) == args.present then
    return nil
  elseif modules[id] and modules[id].built_in then
    refuse(name .. " is built into the kernel, so it cannot be unloaded")
  end
  local run = { "modprobe" }
  run[#run + 1] = not args.present and "-r" or nil
  run[#run + 1] = args.force and "-f" or nil
  run[#run + 1] = name
  for _, parameter in ipairs(args.present and args.parameters or {}) do
    run[#run + 1] = parameter
  end
  modules[id] = args.present and { built_in = false, used_by = json.list {} } or nil
  -- A module brings settings, devices and file systems.
  local fields = { target = "the module " .. name, run = run, expect = { modules = modules }, stale = everything }
  return args.present and change.create(fields) or change.delete(fields)
end

return operation {
  summary = "Keep kernel modules loaded or unloaded.",
  details = "One that is built in counts as loaded. With BusyBox, give a module's own name, not an alias.",
  example = [[server.modprobe { module = "br_netfilter", persist = true }]],
  subject = "module",
  args = {
    module = { "list", required = true, doc = "The modules' names." },
    present = { "boolean", default = true, doc = "false unloads them." },
    force = { "boolean", default = false, doc = "Ignore the kernel's version checks." },
    parameters = { "list", doc = 'Such as "numdummies=0", for when this call loads it. A boot does not get them.' },
    persist = {
      "boolean",
      default = false,
      doc = "Also keep each in `/etc/modules-load.d/NAME.conf`, or out of every file that loads it at a boot.",
    },
  },
  prepare = function(args)
    for _, parameter in ipairs(args.parameters or {}) do
      if not tostring(parameter):find("^%w") then
        refuse(('%q is not a parameter, such as "numdummies=0"'):format(parameter))
      end
    end
    for index, name in ipairs(args.module) do
      args.module[index] = tostring(name):match("^%w[%w_-]*$") or refuse(("%q is not a module's name"):format(name))
    end
  end,
  observe = function(args, seen)
    local wanted = { modules = facts.server.kernel_modules(), ids = {} }
    for _, name in ipairs(args.module) do
      wanted.ids[name] = facts.server.module_name(name)
    end
    return args.persist and files.observe(args, seen, wanted) or wanted
  end,
  plan = function(args, seen)
    local changes, modules = {}, merge(seen.modules)
    for _, name in ipairs(args.module) do
      changes[#changes + 1] = load_or_unload(args, name, seen.ids[name], modules)
    end
    for _, edit in ipairs(args.persist and files.plan(args, seen) or {}) do
      changes[#changes + 1] = edit
    end
    return changes
  end,
}
