-- The systemd instance that an operation talks to: the system's, a user's or a container's.
local units = require "deploy.tools.systemd"

local manager = {}

--- The arguments that choose it, with an operation's `own`.
---@param own table<string, Argument>
---@return table<string, Argument>
function manager.args(own)
  own.user_mode = { "boolean", default = false, doc = "Use the acting user's manager. It must be running." }
  own.user_name = { "string", doc = "Use this user's manager, as root." }
  own.machine = { "string", doc = "Use the manager of this container, which `machinectl` knows." }
  return own
end

---@param args table
---@return boolean user_mode
---@return string? user_name
---@return string? machine
function manager.choice(args)
  return args.user_mode or args.user_name ~= nil, args.user_name, args.machine
end

---@param args table
---@return string[]
function manager.options(args)
  return units.options(manager.choice(args))
end

--- The fact for `args.service`, or for another unit of the same manager.
---@param args table
---@param name string?
---@return Fact
function manager.unit(args, name)
  if #manager.options(args) == 0 then
    return facts.systemd.unit(name or args.service)
  end
  return facts.systemd.unit_of(name or args.service, manager.choice(args))
end

--- Shell text in which `manager` is systemctl.
---@param args table
---@param script string
---@param ... string|number
---@return Command
function manager.script(args, script, ...)
  return sh(units.prelude(manager.options(args)) .. script, ...)
end

---@param args table
---@param ... string
---@return Command
function manager.command(args, ...)
  return #manager.options(args) == 0 and { "systemctl", ... } or manager.script(args, 'manager "$@"', ...)
end

--- An `expect` that lets `update` alter units of this manager, under whichever name they are read.
---@param args table
---@param about any[] What those units hold, as for an `expect`.
---@param update fun(unit: table)?
---@param reloads boolean? The change makes systemd read all unit files again.
---@return table
function manager.expect(args, about, update, reloads)
  local own = table.concat(manager.options(args), " ")
  local function is_own(...)
    return table.concat(units.options(...), " ") == own
  end
  local expect = {}
  about = reloads and { "stale", "invalid", table.unpack(about) } or about
  local function after(unit, _, ...)
    if is_own(...) then
      if reloads and unit.stale and unit.running and unit.id:find("%.socket$") then
        unit.deaf = unit.deaf or unknown()
      end
      unit.invalid = unit.invalid and not reloads
      unit.stale = not reloads and unit.stale
      _ = update and update(unit)
    end
    return unit
  end
  expect[facts.systemd.unit_of] = { about = about, update = after }
  expect[facts.systemd.unit] = own == "" and expect[facts.systemd.unit_of] or nil
  expect[facts.systemd.needs_reload] = reloads and function(changed, ...)
    return not is_own(...) and changed
  end or nil
  return expect
end

--- The change that reloads the manager because `cause` changed. An unknown cause may turn out to be none.
---@param args table
---@param cause string|Unknown
---@return Change
function manager.reload(args, cause)
  local doubtful = is_unknown(cause)
  return change.update {
    target = "systemd's configuration",
    reason = not doubtful and cause .. " changed since systemd read it",
    maybe = doubtful and "a unit file changes, and systemd may have it loaded",
    run = manager.command(args, "daemon-reload"),
    expect = manager.expect(args, {}, nil, true),
    -- Generators may make new units.
    stale = everything,
  }
end

return manager
