-- What a service call owns in an `owned` block, and how that is taken back: its enabling and its start.
local owned = {}

-- The SSH server, and what may carry the connection to it.
local ACCESS = [[^(?:sshd?|openssh(?:-server)?|dropbear|tinysshd?|network(?:ing)?|net|NetworkManager|systemd-networkd]]
  .. [[|dhcpcd|wg-quick|openvpn(?:-client|-server)?|tailscaled?)(?:[@.].*)?$]]

--- `place` is the arguments of `INIT.service` that say which service it is. `now` has its state, the
--- `user` whose manager has it and the `runlevel` that it is enabled in.
---@param args table
---@param place { init: string, service: string }
---@param now { running: any, enabled: any, is_idle: boolean?, user: string?, runlevel: string? }
---@return Resource[]
function owned.resources(args, place, now)
  local list, id = {}, json.encode(merge(place, { user = now.user }))
  if args.enabled then
    list[1] = {
      kind = "service.enabled",
      id = id .. (now.runlevel or ""),
      label = "the enabling of " .. place.service,
      exists = now.enabled == true,
      args = merge(place, { runlevel = now.runlevel }),
    }
  end
  if args.running then
    -- To start a service that someone else has enabled is only a repair.
    local exists = now.running == true or now.enabled == true and not now.is_idle
    -- "any" leaves it as it is, so it neither starts one nor drops an earlier start.
    local is_left = args.running == "any"
    list[#list + 1] = {
      kind = "service.running",
      id = id,
      label = "the start of " .. place.service,
      exists = exists or is_left,
      implied = is_left,
      args = place,
    }
  end
  return list
end

---@param args table
---@param name string
---@return Fact
local function unit_fact(args, name)
  if args.user_mode or args.user_name or args.machine then
    return facts.systemd.unit_of(name, true == args.user_mode, args.user_name, args.machine)
  end
  return facts.systemd.unit(name)
end

--- The units that systemd would stop with this one, apart from its own parts and those that go too.
---@param args table
---@param unit table
---@return table<string, Fact>
local function dependents(args, unit)
  local found = {}
  for _, name in ipairs(unit.stops) do
    found[name] = not name:find("@%.") and unit_fact(args, name) or nil
  end
  for _, name in ipairs(unit.starts) do
    found[name] = nil
  end
  for _, other in ipairs(args.alike) do
    found[other.service] = nil
  end
  return found
end

--- The definition of a removal, which calls `INIT.service` with `wanted`.
---@param summary string
---@param wanted { running: any, enabled: boolean? }
---@return Operation
function owned.removal(summary, wanted)
  return operation {
    summary = summary,
    args = {
      init = { "string", required = true, choices = { "systemd", "openrc", "sysvinit", "runit" } },
      service = { "string", required = true },
      user_mode = { "boolean" },
      user_name = { "string" },
      machine = { "string" },
      runlevel = { "string" },
      svdir = { "path" },
      alike = { "table" },
    },
    observe = function(args, seen)
      return {
        link = args.svdir and fs.lookup(args.svdir .. "/" .. args.service, { follow = true }),
        unit = args.init == "systemd" and unit_fact(args, args.service),
        dependents = seen.unit and wanted.running == false and dependents(args, seen.unit) or nil,
      }
    end,
    steps = function(args, seen)
      if regex.test(ACCESS, args.service) then
        return nil, "the login may depend on it"
      elseif seen.link and not seen.link.type or seen.unit and wanted.enabled == false and not seen.unit.enabled then
        return nil
      end
      for name, other in pairs(seen.unit and seen.unit.running and seen.dependents or {}) do
        if other.running then
          return nil, name .. " needs it"
        end
      end
      local given = merge(wanted, { service = args.service })
      for _, name in ipairs { "user_mode", "user_name", "machine", "runlevel", "svdir" } do
        given[name] = args[name]
      end
      return step(args.init .. ".service", given)
    end,
  }
end

return owned
