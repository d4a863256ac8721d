local engine = require "deploy.tools.docker"
local shared = require "deploy.containers.operations"

return operation {
  summary = "Keep a container image on the host, or remove its name.",
  details = "An image that is there is not pulled again without `force`. The last name of an image that a container "
    .. "uses is never removed.",
  example = [[docker.image { image = "docker.io/library/nginx:1.27" }]],
  subject = "image",
  args = shared.args {
    image = { "string", required = true, doc = "Its name, with a tag or digest." },
    present = { "boolean", default = true, doc = "false removes it." },
    force = { "boolean", default = false, doc = "Pull every time. It counts as changed only if the image differs." },
  },
  prepare = function(args)
    shared.check_image(args.image)
  end,
  observe = function(args)
    local containers = not args.present and facts.docker.containers(args.engine)
    return { image = facts.docker.image(args.image, args.engine), containers = containers }
  end,
  plan = function(args, seen)
    local image, pull = seen.image, engine.command(args.engine, { "pull", "--quiet", args.image })
    if args.present and not image then
      local pulled = { id = unknown(), tags = { args.image }, labels = {} }
      local expect = shared.naming(args, { args.image }, pulled)
      return change.create { target = args.image, after = { id = pulled.id }, run = pull, expect = expect, stale = {} }
    elseif args.present and args.force then
      local stale = { facts.docker.image(args.image, args.engine) }
      return change.run { target = "pull " .. args.image, run = pull, watch = true, stale = stale }
    elseif args.present or not image then
      return nil
    end
    local users = shared.users(seen.containers, function(container)
      return container.image_id == image.id
    end)
    if #users > 0 and #image.tags < 2 then
      refuse(("%s is used by %s; remove that first"):format(args.image, table.concat(users, ", ")))
    end
    local run = engine.command(args.engine, { "rmi", args.image })
    return change.delete {
      target = args.image,
      run = run,
      expect = shared.naming(args, { args.image }, false),
      stale = {},
    }
  end,
}
