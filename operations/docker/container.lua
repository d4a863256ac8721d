local container = require "operations.docker._container"
local health = require "operations.docker._health"
local settings = require "operations.docker._settings"
local shared = require "deploy.containers.operations"

local converge = operation {
  observe = function(args)
    local makes, files = args.present and args.image, {}
    for index, path in ipairs(makes and args.env_files or {}) do
      files[index] = fs.lookup(path, { follow = true, detail = "sha256" })
    end
    return {
      containers = facts.docker.containers(args.engine),
      image = makes and facts.docker.image(args.image, args.engine),
      networks = makes and args.networks and facts.docker.networks(args.engine),
      env_files = files,
      has_looped = health.memo(args),
      place = shared.place(args),
    }
  end,
  owns = function(args, seen)
    local resource = args.present and shared.resource("container", args, seen)
    return resource and merge(resource, { implied = not args.image })
  end,
  plan = function(args, seen)
    local old = seen.containers[args.container]
    for index, file in ipairs(seen.env_files) do
      if file.type ~= "file" then
        missing(("the file %s does not exist"):format(args.env_files[index]))
      end
    end
    if not args.present then
      return old and shared.remove_container(args, args.container)
    elseif not old and not args.image then
      local absent = ("the container %s does not exist"):format(args.container)
      return args.start and missing(absent .. "; give its `image`") or nil, absent
    end
    local planned = args.image and container.make(args, seen) or container.switch(args, old)
    if planned then
      return health.add(planned, args, "start", seen.has_looped)
    elseif args.restarted or args.start and seen.has_looped then
      return health.add(container.restart(args), args, "restart", seen.has_looped)
    end
  end,
}

return operation {
  summary = "Keep a container, running or stopped, with its image and settings; or remove it.",
  details = "A changed or dropped setting, or an image name that has a new id, plans a `replace`. The old container "
    .. "comes back if the new one cannot start. The new one gets its anonymous volumes, and no volume is removed; "
    .. "what it wrote outside volumes and mounts is lost. Settings are kept in the label `deploy.settings.v1`, so a "
    .. "later `docker update` of limits goes unseen. A container made otherwise is kept if inspection shows the given "
    .. "settings. One that has exited or was restarted by its policy by the end of the batch or the run fails, "
    .. "with the end of its log. With `auto_remove`, it need only be running just after its start."
    .. " `cpus` and `memory` are passed on, but untested.",
  example = [[docker.container {
  container = "web",
  image = "docker.io/library/nginx:1.27",
  ports = "8080:80",
  env_vars = { TOKEN = secret.env "API_TOKEN" },
  restart_policy = "always",
}]],
  subject = "container",
  args = shared.args {
    container = { "string", required = true, doc = "Its name." },
    image = { "string", doc = "It is pulled if absent. Without one, a container is only started or stopped." },
    present = { "boolean", default = true, doc = "false stops and removes it." },
    start = { "boolean", default = true, doc = "false keeps it stopped." },
    restarted = { "boolean", default = false, doc = "Restart it, unless this call starts it." },
    force = { "boolean", default = false, doc = "Make it anew on every run." },
    pull_always = { "boolean", default = false, doc = "Pull the image on every run." },
    command = { "string|list", doc = "Its words, or a string that is split as a shell would, with nothing expanded." },
    entrypoint = { "string", doc = "The program, in place of the image's." },
    env_vars = { "table|secret", doc = "A map, or a list of `NAME=value`. Values may be secrets, and are not shown." },
    env_files = {
      "list",
      doc = "Files of variables on the host. A change replaces it, by their digest in `DEPLOY_ENV_FILES`.",
    },
    labels = { "table|string", doc = "A map, or a list of `NAME=value`." },
    ports = { "list", doc = "Each as for `--publish`, such as `127.0.0.1:8080:80`." },
    networks = { "list", doc = "The networks to join, or a mode such as `host`." },
    volumes = { "list", doc = "Each as for `--volume`, such as `data:/var/lib/app`." },
    mounts = { "list", doc = "Each as for `--mount`." },
    restart_policy = { "string", doc = "`no`, `always`, `unless-stopped`, `on-failure` or `on-failure:TRIES`." },
    auto_remove = { "boolean", doc = "Remove it, with its anonymous volumes, when it stops." },
    privileged = { "boolean", doc = "Give it all capabilities and devices." },
    hostname = { "string", doc = "Its host name." },
    user = { "string|integer", doc = "Who its command runs as." },
    cpus = { "number|string", doc = "How many processors it may use." },
    memory = { "string|integer", doc = "How much memory, such as `512m`." },
    dns = { "list", doc = "Its name servers." },
    extra_args = { "string|list", doc = "Further words for `create`, in the same form as `command`." },
  },
  prepare = function(args, is_left_over)
    args.is_left_over = is_left_over and (args.restarted or args.force)
    shared.check_name(args, "container")
    settings.prepare(args)
    if args.image then
      shared.check_image(args.image)
    elseif args.present and (next(args.wanted) or args.force or args.pull_always) then
      refuse("a container's settings, `force` and `pull_always` need its `image`")
    end
    if args.restarted and not (args.start and args.present) then
      refuse("`restarted` contradicts `start = false` and `present = false`")
    end
  end,
  observe = function(args, seen)
    return args.is_left_over and shared.observe_if_installed(args, seen) or nil
  end,
  owns = "steps",
  steps = function(args, seen)
    if args.is_left_over and not (seen.containers and seen.containers[args.container]) then
      return nil, args.container .. " has been removed"
    end
    local image = { image = args.image, force = args.pull_always, engine = args.engine }
    return args.present and args.image and { step("docker.image", image), step(converge, args) } or step(converge, args)
  end,
}
