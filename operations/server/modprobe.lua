local config = require "operations.server._config"

---@param args table
---@param name string
---@param modules table
---@return Change?
local function load_or_unload(args, name, modules)
  local id = name:gsub("-", "_")
  if (modules[id] ~= nil) == args.present then
    return nil
  elseif modules[id] and modules[id].built_in then
    refuse(name .. " is built into the kernel, so it cannot be unloaded")
  end
  local run = { "modprobe" }
  run[#run + 1] = not args.present and "-r" or nil
  run[#run + 1] = args.force and "-f" or nil
  run[#run + 1] = name
  modules[id] = args.present and { built_in = false, used_by = json.list {} } or nil
  -- A module brings settings, devices and file systems.
  local fields = { target = "the module " .. name, run = run, expect = { modules = modules }, stale = everything }
  return args.present and change.create(fields) or change.delete(fields)
end

return operation {
  summary = "Keep kernel modules loaded or unloaded.",
  details = "Give a module's own name, not an alias. One that is built in counts as loaded. "
    .. "It is tested from recorded `lsmod` output only, since a namespace cannot load modules.",
  example = [[server.modprobe { module = "br_netfilter", persist = true }]],
  subject = "module",
  args = {
    module = { "list", required = true, doc = "The modules' names." },
    present = { "boolean", default = true, doc = "false unloads them." },
    force = { "boolean", default = false, doc = "Ignore the kernel's version checks." },
    persist = { "boolean", default = false, doc = "Also keep each in, or out of, `/etc/modules-load.d/NAME.conf`." },
  },
  prepare = function(args)
    for index, name in ipairs(args.module) do
      args.module[index] = tostring(name):match("^%w[%w_-]*$") or refuse(("%q is not a module's name"):format(name))
    end
  end,
  observe = function(args)
    local files = {}
    for _, name in ipairs(args.persist and args.module or {}) do
      files[name] = config.look(("/etc/modules-load.d/%s.conf"):format(name))
    end
    return { modules = facts.server.kernel_modules(), files = files }
  end,
  plan = function(args, seen)
    local changes, modules = {}, merge(seen.modules)
    for _, name in ipairs(args.module) do
      changes[#changes + 1] = load_or_unload(args, name, modules)
    end
    for name, file in pairs(seen.files) do
      changes[#changes + 1] = config.edit(("/etc/modules-load.d/%s.conf"):format(name), file, function(lines)
        config.set(lines, args.present and name or nil, function(line)
          return config.words(line)[1] == name or nil
        end)
      end)
    end
    return changes
  end,
}
