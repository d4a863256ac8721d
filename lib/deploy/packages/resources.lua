-- What operations on packages say in their `owns`.
local resources = {}

---@param manager Manager
---@param name string
---@param exists any
---@return Resource
function resources.package(manager, name, exists)
  local kind, label = manager.name .. ".package", "the package " .. name
  return { kind = kind, id = name, label = label, exists = exists, args = { package = name } }
end

--- The packages of a list. One that is still to be installed notes all that its command installs, which are its
--- dependencies and, for a virtual name, its provider.
---@param manager Manager
---@param specs string[]
---@param seen table
---@return Resource[]
function resources.named(manager, specs, seen)
  local list, new, foreseen = {}, {}, setmetatable({}, { __index = seen.installed })
  for name, move in pairs(seen.outcome and seen.outcome.moves or {}) do
    new[#new + 1] = move.after and not seen.installed[name] and name or nil
    foreseen[name] = move.after
  end
  for _, spec in ipairs(specs) do
    local name, is_provided = manager.name_in(spec, seen, foreseen), false
    local is_virtual = name and not foreseen[name]
    for real in pairs(manager.named({ packages = { spec }, present = true }, seen)) do
      if not name then
        list[#list + 1] = resources.package(manager, real, seen.installed[real])
      elseif is_virtual and seen.installed[real] then
        list[#list + 1], is_provided = merge(resources.package(manager, real, true), { implied = true }), true
      end
    end
    list[#list + 1] = name and resources.package(manager, name, seen.installed[name] or is_provided)
  end
  for _, resource in ipairs(list) do
    resource.args.installed = not resource.exists and table.concat(new, " ") or nil
  end
  return list
end

return resources
