-- What the facts of OpenRC's and SysV's services share.
local scripts = {}

--- One value for each call, from lines of its number and `status CODE`, `runlevel NAME`, `restarts COUNT` or
--- `supervised yes`.
---@param out Output
---@param calls any[][]
---@param state_of fun(code: integer): string
---@return table[]
function scripts.parse(out, calls, state_of)
  local services = {}
  for index in ipairs(calls) do
    services[index] = { exists = false, running = false, state = "stopped", runlevels = json.list {} }
  end
  for number, kind, word in out.stdout:gmatch("(%d+) (%l+) ([^\n]+)") do
    local service = services[tonumber(number)]
    if kind == "status" then
      service.exists, service.state = true, state_of(tonumber(word) --[[@as integer]])
      service.running, service.status_code = service.state == "started", tonumber(word)
    elseif kind == "restarts" then
      service.restarts = tonumber(word)
    elseif kind == "supervised" then
      service.supervised = true
    else
      table.insert(service.runlevels, word)
    end
  end
  return services
end

---@param _ table
---@param name string
---@return string[]
function scripts.foresee_about(_, name)
  return { name }
end

--- A service exists once its script does, and is in a runlevel while it has a link there.
---@param service table
---@param node Node
---@param name string
---@return table
function scripts.foresee(service, node, name)
  if node.path:match("/init%.d/([^/]+)$") == name then
    service.exists = node.type ~= nil
    service.state = service.state == "unknown" and "stopped" or service.state
  end
  local level = node.path:match("/rc([2-5S])%.d/S%d%d" .. name:gsub("%p", "%%%0") .. "$")
    or node.path:match("/runlevels/([^/]+)/" .. name:gsub("%p", "%%%0") .. "$")
  if level then
    local runlevels = json.list { node.type and level }
    for _, other in ipairs(service.runlevels) do
      runlevels[#runlevels + 1] = other ~= level and other or nil
    end
    table.sort(runlevels)
    service.runlevels = runlevels
  end
  return service
end

return scripts
