-- Where a runit service is defined, and where it is linked to be supervised.
local resources = require "deploy.files.resources"
local service = require "deploy.services.operations"

local folders = {}

-- Void's, Debian's and runit's own.
local USUAL = { "/var/service", "/etc/service", "/service" }
local SOURCES = "/etc/sv"

---@type table<string, Argument>
folders.args = {
  service = { "string", required = true, doc = "The service's name." },
  svdir = { "path", doc = "What runsvdir watches; by default `/var/service`, `/etc/service` or `/service`." },
  sourcedir = { "path", default = SOURCES, doc = "The folder that holds the service's definition." },
  managed = { "boolean", default = true, doc = "Whether it is linked into `svdir`." },
}

--- An operation whose `steps(args)` is called once `args` has `link` and `source`.
---@param definition table
---@return Operation
function folders.operation(definition)
  local prepare, steps = definition.prepare, definition.steps
  definition.subject, definition.owns = "service", "steps"
  definition.prepare = function(args)
    service.check_name("service", args.service)
    args.source = (args.sourcedir or SOURCES) .. "/" .. args.service
    return prepare and prepare(args)
  end
  definition.observe = function(args)
    local candidates = {}
    for index, path in ipairs(args.svdir and { args.svdir } or USUAL) do
      candidates[index] = fs.lookup(path, { follow = true })
    end
    return { candidates = candidates }
  end
  definition.steps = function(args, seen)
    local paths = args.svdir and { args.svdir } or USUAL
    for index, node in ipairs(seen.candidates) do
      if node.type == "directory" then
        return steps(merge(args, { link = paths[index] .. "/" .. args.service }))
      end
    end
    return missing(("runit's folder %s does not exist"):format(table.concat(paths, " or ")))
  end
  return operation(definition)
end

--- Shell text that waits "$2" seconds for a runsv to take up the service "$1". runsvdir looks every five seconds.
folders.AWAIT = [[left=$(($2 * 5))
until sv status "$1" >/dev/null 2>&1; do
  [ $((left -= 1)) -ge 0 ] || { echo "nothing supervises $1 after $2 s; is runsvdir running?" >&2; exit 1; }
  sleep 0.2
done
]]

---@param args table
---@return table
function folders.observe(args)
  return {
    link = fs.lookup(args.link),
    linked = fs.lookup(args.link, { follow = true }),
    source = fs.lookup(args.source, { follow = true }),
    status = facts.runit.service(args.link),
  }
end

--- The link, for `owns`.
---@param args table
---@param seen table
---@return Resource[]
function folders.owns(args, seen)
  return { args.managed and resources.at(seen.link, { type = "link", target = args.source }) or nil }
end

--- The change that links or unlinks the service, if it needs one.
---@param args table
---@param seen table
---@return Change?
function folders.manage(args, seen)
  if args.managed and not seen.link.type then
    if seen.source.type ~= "directory" then
      missing(("the service %s does not exist"):format(args.source))
    end
    return change.create { target = args.link, run = fs.link { path = args.link, target = args.source } }
  elseif args.managed and not seen.linked.type then
    missing(("%s leads to %s, which does not exist"):format(args.link, seen.link.target))
  elseif args.managed and args.sourcedir ~= SOURCES and seen.linked.path ~= seen.source.path then
    local advice = "unlink it first with `managed = false`, or leave `sourcedir` out"
    refuse(("%s is %s, not %s; %s"):format(args.link, seen.linked.path, args.source, advice))
  elseif not args.managed and seen.link.type then
    if seen.link.type ~= "link" then
      refuse(("%s is a %s, not a link, so it cannot be unlinked"):format(args.link, seen.link.type))
    end
    local status = { supervised = false, running = false, wanted = false }
    return change.delete { target = args.link, run = fs.remove { path = args.link }, expect = { status = status } }
  end
end

--- The change that removes or makes the `down` file, which keeps a service from starting by itself.
---@param down Node
---@param automatic boolean?
---@return Change?
function folders.auto(down, automatic)
  if automatic and down.type then
    return change.delete { run = fs.remove { path = down.path } }
  elseif automatic == false and not down.type then
    return change.create { run = fs.write { path = down.path, content = "" } }
  end
end

return folders
