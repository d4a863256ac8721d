local engine = require "deploy.tools.docker"
local paths = require "deploy.files.paths"
local shared = require "deploy.containers.operations"

local INPUTS = "deploy.inputs.v1"
-- What shapes the image, and what only shapes its making.
local SHAPING = { build_args = "--build-arg", labels = "--label", target = "--target", platform = "--platform" }
local MAKING = {
  network = "--network",
  cache_from = "--cache-from",
  cache_to = "--cache-to",
  secrets = "--secret",
  pull = "--pull",
  no_cache = "--no-cache",
  builder = "--builder",
}

-- A builder in a container keeps its image to itself without `--load`, which Docker's old builder does not know.
local BUILD = [[case $("$engine" build --help 2>&1) in *' --load '*) set -- --load "$@" ;; esac
exec "$engine" build "$@"]]

--- A digest of all that the image is made from. It is unknown if an earlier operation will download part of that.
---@param args table
---@param seen table
---@return any
local function inputs(args, seen)
  local parts = { seen.recipe.sha256 }
  for name in pairs(SHAPING) do
    parts[#parts + 1] = json.encode { name, args[name] }
  end
  for _, entry in ipairs(seen.context.entries) do
    if not (entry.path .. "/"):find("^%.git/") then
      table.move(
        { ("%s %o"):format(entry.path, entry.mode), entry.sha256 or entry.target or "" },
        1,
        2,
        #parts + 1,
        parts
      )
    end
  end
  for index, part in ipairs(parts) do
    if is_unknown(part) then
      return part
    end
    parts[index] = secret.reveal(part)
  end
  return hash.sha256(table.concat(parts, "\0"))
end

---@param args table
---@param seen table
---@param digest any
---@return Change
local function building(args, seen, digest)
  local words = { "--file=" .. seen.recipe.path, ("--label=%s=%s"):format(INPUTS, tostring(digest)) }
  -- The engine takes an argument that has no value from its environment, which keeps a proxy's password hidden.
  local given, env = merge(args), {}
  given.build_args = {}
  for name, value in pairs(args.build_args or {}) do
    env[name] = value:find("://[^/]*@") and value or nil
    table.insert(given.build_args, env[name] and name or name .. "=" .. value)
  end
  for name, flag in pairs(merge(SHAPING, MAKING, { tags = "--tag" })) do
    shared.add_option(words, flag, given[name])
  end
  words[#words + 1] = seen.context.path
  local run = engine.script(args.engine, BUILD, table.unpack(words))
  run.label, run.env = "build " .. args.tags[1], env
  local image = { id = unknown(), tags = args.tags, labels = merge(args.labels, { [INPUTS] = digest }) }
  return { target = args.tags[1], run = run, expect = shared.naming(args, args.tags, image), stale = {} }
end

return operation {
  summary = "Keep an image built from a folder on the host.",
  details = "The image carries a digest of the folder's files (without `.git`), the Dockerfile, `build_args`, "
    .. "`labels`, `target` and `platform`, and is built again when that differs. "
    .. "A newer base image needs `force` and `pull`.",
  example = [[docker.build { path = "/srv/app", tags = "localhost/app:latest" }]],
  subject = "path",
  args = shared.args {
    path = { "path", required = true, doc = "The folder to build from." },
    tags = { "list", required = true, doc = "The image's names." },
    dockerfile = { "string", default = "Dockerfile", doc = "An absolute path, or one from `path`." },
    build_args = { "table|string", doc = "A map, or a list of `NAME=value`." },
    labels = { "table|string", doc = "In the same form." },
    target = { "string", doc = "The stage to stop at." },
    platform = { "string", doc = "Such as `linux/arm64`." },
    network = { "string", doc = "The network of `RUN` steps." },
    cache_from = { "list", doc = "Each as for `--cache-from`." },
    cache_to = { "list", doc = "Each as for `--cache-to`." },
    secrets = { "list", doc = "Each as for `--secret`, such as `id=token,src=/etc/token`." },
    pull = { "boolean", default = false, doc = "When it builds, pull the base images first." },
    no_cache = { "boolean", default = false, doc = "When it builds, use no cached step." },
    builder = { "string", doc = "Which of Docker's builders to use." },
    force = { "boolean", default = false, doc = "Build every time. It counts as changed only if the image differs." },
  },
  prepare = function(args)
    shared.to_map(args, "build_args")
    shared.to_map(args, "labels")
    for index = 1, math.max(#args.tags, 1) do
      args.tags[index] = tostring(args.tags[index] or "")
      shared.check_image(args.tags[index])
    end
  end,
  observe = function(args)
    local images = {}
    for index, tag in ipairs(args.tags) do
      images[index] = facts.docker.image(tag, args.engine)
    end
    local recipe = args.dockerfile:find("^/") and args.dockerfile or paths.join(args.path, args.dockerfile)
    return {
      images = images,
      recipe = fs.lookup(recipe, { follow = true, detail = "sha256" }),
      context = fs.lookup(args.path, { follow = true, detail = "sha256", tree = true }),
    }
  end,
  plan = function(args, seen)
    if seen.context.type ~= "directory" or seen.recipe.type ~= "file" then
      missing(("%s is not a folder on the host, or %s is not a file"):format(args.path, seen.recipe.path))
    end
    local digest = inputs(args, seen)
    for index, image in ipairs(seen.images) do
      if not image or image.labels[INPUTS] ~= digest then
        local fields = building(args, seen, digest)
        fields.reason = args.tags[index] .. (image and " was built from something else" or " does not exist")
        fields.maybe = image and is_unknown(digest) and "an earlier operation writes to its folder"
        return change[image and "update" or "create"](fields)
      end
    end
    if args.force then
      local fields = building(args, seen, digest)
      fields.watch, fields.expect, fields.stale = true, nil, { facts.docker.image }
      return change.run(fields)
    end
    return nil, "nothing that it is built from has changed"
  end,
}
