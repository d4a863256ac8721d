local engine = require "deploy.tools.docker"
local shared = require "deploy.containers.operations"

local FLAGS = { driver = "--driver", labels = "--label", options = "--opt" }

---@param args table
---@param containers table<string, table>
---@return Change[]
local function remove_users(args, containers)
  local changes = {}
  for index, name in ipairs(shared.volume_users(containers, args.volume)) do
    if not args.force and not (args.present and containers[name].made_with) then
      refuse(("the container %s uses the volume %s; remove it, or set `force = true`"):format(name, args.volume))
    end
    changes[index] = shared.remove_container(args, name, ("the container %s uses it"):format(name))
  end
  return changes
end

return operation {
  summary = "Keep a container volume, or remove it.",
  details = "A volume's settings cannot change in place, so a difference is an error unless `recreate` allows a "
    .. "`replace`. That also removes the containers that use it, for a later `docker.container` to make again.",
  example = [[docker.volume { volume = "app-data", labels = { backup = "daily" } }]],
  subject = "volume",
  args = shared.args {
    volume = { "string", required = true, doc = "Its name." },
    present = { "boolean", default = true, doc = "false removes it, with all its data." },
    driver = { "string", doc = "By default `local`." },
    labels = { "table|string", doc = "A map, or a list of `NAME=value`. Others are left." },
    options = { "table|string", doc = "The driver's options, in the same form." },
    recreate = { "boolean", default = false, doc = "If a setting differs, replace it. All its data is lost." },
    force = {
      "boolean",
      default = false,
      doc = "Remove any container that is in the way. Otherwise only `recreate` does, of those that this tool made.",
    },
  },
  prepare = function(args)
    shared.check_name(args, "volume")
    shared.to_map(args, "labels")
    shared.to_map(args, "options")
  end,
  observe = function(args)
    local containers = (args.recreate or not args.present) and facts.docker.containers(args.engine)
    return { volumes = facts.docker.volumes(args.engine), containers = containers, place = shared.place(args) }
  end,
  owns = function(args, seen)
    return args.present and shared.resource("volume", args, seen)
  end,
  exists = function(args, seen)
    return seen.volumes[args.volume]
  end,
  plan = function(args, seen)
    local old, create = seen.volumes[args.volume], { "volume", "create", args.volume }
    local before, after = shared.differences(FLAGS, old or {}, args)
    if args.present == (old ~= nil) and not (old and next(after)) then
      return nil
    elseif old and args.present and not args.recreate then
      local differs = "the volume %s cannot get %s in place; set `recreate = true` to lose its data"
      refuse(differs:format(args.volume, json.encode(after)))
    end
    local given = { driver = args.driver, labels = args.labels, options = args.options }
    local made = merge({ driver = "local", labels = {}, options = {} }, old, given)
    for name, flag in pairs(FLAGS) do
      shared.add_option(create, flag, made[name])
    end
    local changes, run = old and remove_users(args, seen.containers) or {}, {}
    run[1] = old and engine.command(args.engine, { "volume", "rm", args.volume })
    run[#run + 1] = args.present and engine.command(args.engine, create) or nil
    changes[#changes + 1] = change[not old and "create" or args.present and "replace" or "delete"] {
      target = args.volume,
      before = old and args.present and before or nil,
      after = args.present and after or nil,
      reason = old and "all its data is lost",
      run = run,
      expect = {
        [facts.docker.volumes] = shared.editing(args, function(volumes)
          volumes[args.volume] = args.present and made or nil
        end),
      },
      stale = {},
    }
    return changes
  end,
}
