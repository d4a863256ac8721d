-- `image NAME VERSION` imports a tiny image whose command waits. `field NAME PATH` inspects a container.
local IMAGE = [=[
cat >/usr/local/bin/image <<'END'
#!/bin/sh -e
cd "$(mktemp -d)"
mkdir bin
for program in /bin/sh /bin/sleep /bin/cat; do
  cp $program bin/
  ldd $program | grep -o '/[^ ]*' | xargs cp -f --parents -L -t .
done
echo "$2" >version
echo 'trap exit TERM; sleep 1000 & wait' >idle
tar c . | engine import --change 'CMD ["/bin/sh", "/idle"]' - "$1" >/dev/null
END
printf '%s\n' '#!/bin/sh' 'engine container inspect --format "{{$2}}" "$1"' >/usr/local/bin/field
chmod +x /usr/local/bin/engine /usr/local/bin/image /usr/local/bin/field
image localhost/demo:1 first
]=]

local PODMAN = [=[
printf '[[registry]]\nlocation = "%s"\ninsecure = true\n' "$registry" >/etc/containers/registries.conf
]=]
-- A host is itself an overlay, which cannot hold another.
local DOCKER = [[mkdir -p /etc/docker
echo '{ "storage-driver": "vfs", "insecure-registries": ["'"$registry"'"] }' >/etc/docker/daemon.json
setsid dockerd </dev/null >/var/log/dockerd.log 2>&1 &
until docker info >/dev/null 2>&1; do
  kill -0 $! || { cat /var/log/dockerd.log; exit 1; }
  sleep 0.1
done
]]

local ENGINES = {
  {
    name = "podman",
    layers = "containers",
    setup = PODMAN,
    -- It takes its locks and opens its database even to read.
    ignore_writes = { "/var/lib/containers", "/var/lib/cni", "/etc/cni", "/dev/shm", "/var/tmp" },
  },
  {
    name = "docker",
    hosts = "debian13",
    slow = true,
    layers = "dockerd",
    setup = DOCKER,
    ignore_writes = { "/var/lib/docker", "/root/.docker/buildx" },
  },
}

--- Each case, once for each engine. Its shell text calls that as `engine`.
local function with_each_engine(cases)
  local all = {}
  for _, engine in ipairs(ENGINES) do
    local alias = ("printf '%%s\\n' '#!/bin/sh' 'exec %s \"$@\"' >/usr/local/bin/engine\n"):format(engine.name)
    for _, case in ipairs(cases) do
      local fields = { own_network = true }
      for _, source in ipairs { case, engine } do
        for key, value in pairs(source) do
          fields[key] = value
        end
      end
      fields.name = engine.name .. ": " .. case.name
      fields.setup = "url=@HTTP@; registry=${url#http://}\n" .. alias .. engine.setup .. IMAGE .. (case.setup or "")
      all[#all + 1] = fields
    end
  end
  return all
end

local function web(more)
  return ([[docker.container { container = "web", image = "localhost/demo:1", %s }]]):format(more)
end

local function stack(network, volume)
  return ([[
    docker.network { network = "back", %s }
    docker.volume { volume = "data", %s }
  ]]):format(network, volume) .. web [[networks = "back", volumes = "data:/data", ports = "8080:80"]]
end

local function owned(body)
  return ([[local restart = handler("restart", function()
      docker.container { container = "extra", image = "localhost/demo:1", restarted = true }
    end)
    owned("web", function() %s end)]]):format(body)
end

local ENV = [[env_vars = { TOKEN = secret.env "TOKEN", KEY = "a\n" .. secret.env "TOKEN", HOME = "/nowhere", N = 1 }]]
local BUILD = [[
  files.put { dest = "/srv/app/Dockerfile", content = "FROM localhost/demo:1\nARG N\nARG INDEX\nLABEL mark=$N index=$INDEX\nCOPY page /\n" }
  files.put { dest = "/srv/app/page", content = %q }
  docker.build { path = "/srv/app", tags = { "localhost/app:1", "localhost/app:also" },
    build_args = { N = 7, INDEX = "http://ci:hush@index" } }
  docker.container { container = "web", image = "localhost/app:1", networks = "bridge", dns = "127.0.0.9" }
]]
local NOTE_ID = "field web .Id >/run/id"
local SAME = 'test "$(field web .Id)" = "$(cat /run/id)"\ntest "$(field web .State.Status)" = running\n'
local NEW = 'test "$(field web .Id)" != "$(cat /run/id)"\ntest "$(engine ps -a --format {{.Names}})" = web\n'
local CHANGED, SKIPPED = "executed-changed", "skipped"

-- A registry is a few static pages. The image has one empty layer, so it can be created but not started.
local LAYER = "sha256:5f70bf18a086007016e948b04aed3b82103a36bea41755b6cddfaf10ace3c6ef"
local CONFIG =
  '{"architecture":"amd64","os":"linux","config":{"Cmd":["/%s"]},"rootfs":{"type":"layers","diff_ids":["%s"]}}'
local CONFIG_DIGESTS = {
  first = "sha256:0b7b13d5ca77810f20beae2cd87a2877b9f42260443c69e403f8786131bc3816",
  second = "sha256:21b5ffcf6161f3bb2c005b4c4ee2dfe2dc85057cb5105cd9f4eca76a76137cf3",
}
local MANIFEST_DIGESTS = {
  first = "sha256:9b93ed9462bdeddf513bc32be80ef7ee034397c0ee60579dc1bdab5837f5f03d",
  second = "sha256:4ee928c0b400dd489dbc497963e9c2d4ce538a1e75e9e18811dea45234a058ee",
}
local OCI = "application/vnd.oci.image."
local MANIFEST = [[{"schemaVersion":2,"config":{"mediaType":"%sconfig.v1+json","digest":"%s","size":%d},
  "layers":[{"mediaType":"%slayer.v1.tar","digest":"%s","size":1024}]}]]

local function registry(version)
  local config, digest = CONFIG:format(version, LAYER), CONFIG_DIGESTS[version]
  local manifest = {
    body = MANIFEST:format(OCI, digest, #config, OCI, LAYER),
    headers = { ["Content-Type"] = OCI .. "manifest.v1+json" },
  }
  return {
    ["/v2/"] = "{}",
    ["/v2/app/blobs/" .. LAYER] = ("\0"):rep(1024),
    ["/v2/app/blobs/" .. digest] = config,
    ["/v2/app/manifests/latest"] = manifest,
    ["/v2/app/manifests/" .. MANIFEST_DIGESTS[version]] = manifest,
  }
end

local function app(more)
  return ([[docker.container { container = "app", image = ("@HTTP@/app"):sub(8), start = false, %s }]]):format(more)
end

local function login(password)
  return ([[docker.login { server = "@HTTP@", username = "ci", password = %q }]]):format(password)
end

local function runs(version)
  return "test $(engine container inspect --format '{{.Path}}' app) = /" .. version
end

return with_each_engine {
  {
    name = "a container that dies after its start fails the run",
    script = web [[command = { "/bin/sh", "-c", "until [ -e /end ]; do sleep 0.1; done; echo no licence; exit 3" }]]
      .. [[server.shell { commands = "engine exec web /bin/sh -c ': >/end'; engine wait web" }]],
    plan = false,
    fails = "web died after its start (exit code 3)",
    shows = "stdout | no licence",
    steps = {
      {
        script = web [[command = { "/bin/sh", "-c", "echo no such option; exit 2" }]],
        plan = false,
        fails = "web died after its start (exit code 2)",
        shows = "stdout | no such option",
      },
      {
        script = web "" .. [[server.shell { commands = "engine stop web" }]],
        plan = false,
        hides = "no longer running",
        second = false,
      },
    },
  },
  {
    name = "a container is replaced when a setting or its image changes",
    env = { TOKEN = [[it's "hush" $x #]] },
    script = web(ENV .. [[, labels = "a=b c", restart_policy = "on-failure:3", command = "/bin/sh '/idle' \"x y\""]]),
    hides = "hush",
    check = [[
      test "$(engine exec web /bin/sh -c 'echo "$TOKEN|$KEY|$HOME|$N"')" = "it's \"hush\" \$x #|a
it's \"hush\" \$x #|/nowhere|1"
      test "$(field web 'index .Config.Cmd 2')" = 'x y'
      ! { field web .Config.CreateCommand; field web .Config.Labels; } | grep hush || exit 1
    ]],
    steps = {
      {
        setup = NOTE_ID,
        script = [[files.put { dest = "/etc/web.env", content = "FILE=1\n" }]]
          .. web [[env_vars = "N=2", env_files = "/etc/web.env"]],
        plan_shows = { "replace: ", "env_vars.TOKEN" },
        hides = "hush",
        check = NEW .. [[test "$(engine exec web /bin/sh -c 'echo "$TOKEN|$N|$FILE"')" = '|2|1']],
      },
      {
        setup = NOTE_ID .. "; image localhost/demo:1 second",
        plan = { "no-change", "will-change" },
        check = NEW .. 'test "$(engine exec web /bin/cat /version)" = second',
      },
      { setup = NOTE_ID, script = web [[entrypoint = "/absent"]], departs = true, fails = "/absent", check = SAME },
      {
        script = [[docker.image { image = "localhost/demo:1", present = false }]],
        plan = false,
        fails = "used by web",
      },
      { script = web [[networks = "host", ports = "8080:80"]], plan = false, fails = "has no effect", code = 2 },
      { script = web [[labels = { a = secret.env "TOKEN" }]], plan = false, fails = "process list", code = 2 },
    },
    remove = [[
      docker.container { container = "web", present = false }
      docker.image { image = "localhost/demo:1", present = false }
    ]],
    check_removed = 'test -z "$(engine ps -aq)"\n! engine image inspect localhost/demo:1',
  },
  {
    name = "a container made by hand is kept and can be stopped and started",
    slow = true,
    setup = "engine run -d --name web -e A=1 -v data:/data:ro -v /srv:/srv --label x=y localhost/demo:1; " .. NOTE_ID,
    script = web [[env_vars = { A = 1 }, volumes = { "data:/data:ro", "/srv/:/srv/:rw" }, labels = { x = "y" }]],
    first = SKIPPED,
    check = SAME,
    steps = {
      {
        script = [[docker.container { container = "web", start = false }]],
        check = 'test "$(field web .State.Status)" = exited',
      },
      { script = [[docker.container { container = "web" }]], check = SAME },
      {
        setup = "field web .State.Pid >/run/pid",
        script = [[docker.container { container = "web", restarted = true }]],
        second = false,
        check = SAME .. 'test "$(field web .State.Pid)" != "$(cat /run/pid)"',
      },
      {
        script = [[docker.volume { volume = "data", labels = "a=b", recreate = true }]],
        plan = false,
        fails = "the container web uses the volume data",
      },
      { script = web "force = true", second = false, check = NEW },
      {
        script = [[for _, name in ipairs { "docker", "podman" } do docker.volume { volume = "data", engine = name } end]],
        plan = false,
        fails = "is not installed",
      },
    },
  },
  {
    name = "an image is built when its inputs change, used, and pruned",
    slow = true,
    env = { TOKEN = "it's hush" },
    script = BUILD:format("one"),
    plan = "will-change",
    check = NOTE_ID .. [[

      test "$(engine exec web /bin/cat /page)" = one
      test "$(field web .Config.Labels.mark) $(field web .HostConfig.Dns)" = "7 [127.0.0.9]"
      test "$(field web .Config.Labels.index)" = http://ci:hush@index
      engine image inspect localhost/app:also]],
    steps = {
      {
        script = BUILD:format("two"),
        plan = { "no-change", "will-change", "will-change", "may-change" },
        check = NEW .. 'test "$(engine exec web /bin/cat /page)" = two',
      },
      {
        setup = [[printf 'FROM scratch AS small\nCOPY page /\nFROM small\nCOPY absent /\n' >/srv/stages]],
        script = [[docker.build { path = "/srv/app", dockerfile = "/srv/stages", tags = "localhost/small", force = true,
          target = "small", labels = "a=b", network = "none" }]],
        second = "executed-unchanged",
        check = "engine image inspect --format {{.Config.Labels.a}} localhost/small | grep -x b",
      },
      {
        script = [[docker.container_exec { container = "web", workdir = "/bin", env = { T = secret.env "TOKEN" },
          command = { "/bin/sh", "-c", 'echo "$PWD $T $(cat)" >/said' }, _stdin = "in" }]],
        hides = "hush",
        second = CHANGED,
        check = [[test "$(engine exec web /bin/cat /said)" = "/bin it's hush in"]],
      },
      {
        script = [[docker.container_exec { container = "absent", command = "true" }]],
        plan = "failed",
        fails = "does not exist",
      },
      {
        script = [[docker.container_exec { container = "web", command = [=[/bin/cat "$FILE" > /copy]=] }]],
        plan = false,
        fails = 'has "$", but no shell reads it',
        code = 2,
      },
      {
        setup = [[engine create --name stopped -v /data localhost/demo:1
          engine volume create unused
          engine volume create --label keep=yes >/run/labelled]],
        script = "docker.prune {}",
        second = "executed-unchanged",
        check = NEW .. 'test "$(engine volume ls -q | wc -l)" = 3',
      },
      {
        script = [[docker.prune { volumes = true, filter = "label!=keep" }]],
        second = "executed-unchanged",
        check = 'test "$(engine volume ls -q | sort | xargs)" = "$(cat /run/labelled) unused"',
      },
      {
        script = [[docker.prune { volumes = true, filter = "until=1h" }]],
        plan = false,
        fails = "cannot be chosen by the filter",
        code = 2,
      },
      {
        script = [[docker.container { container = "spare", image = "localhost/demo:1", start = false }
          docker.prune {}]],
        plan_shows = "undo each other",
        second = false,
      },
      {
        setup = "echo 'COPY absent /' >>/srv/app/Dockerfile",
        script = [[docker.build { path = "/srv/app", tags = "localhost/app:1" }]],
        fails = "absent",
        check = "engine image inspect localhost/app:1",
      },
    },
  },
  {
    name = "a network or volume that is made anew gets its containers back",
    slow = true,
    script = stack([[subnet = "10.9.0.0/24", ip_range = "10.9.0.128/25", opts = "mtu=1400"]], ""),
    plan = "will-change",
    check = [[
      field web .NetworkSettings.Networks.back.IPAddress | grep '^10\.9\.0\.1[2-9]'
      engine exec web /bin/sh -c 'echo kept >/data/file'
    ]] .. NOTE_ID,
    steps = {
      {
        script = stack([[subnet = "10.8.0.0/24"]], ""),
        first = { CHANGED, SKIPPED, SKIPPED },
        check = SAME .. [[
          field web .NetworkSettings.Networks.back.IPAddress | grep '^10\.8\.0\.'
          engine network inspect back | grep 1400
          engine port web | grep 8080
        ]],
      },
      {
        script = [[docker.network { network = "back", subnet = "nonsense" }]],
        departs = true,
        fails = "nonsense",
        check = SAME .. [[field web .NetworkSettings.Networks.back.IPAddress | grep '^10\.8\.0\.']],
      },
      {
        script = [[docker.volume { volume = "data", labels = "a=b" }]],
        plan = false,
        fails = "recreate = true",
        check = "engine exec web /bin/cat /data/file",
      },
      {
        script = stack("", [[labels = "a=b", recreate = true]]),
        plan_shows = "data is lost",
        first = { SKIPPED, CHANGED, CHANGED },
        check = NEW .. "engine exec web /bin/sh -c 'test ! -e /data/file'",
      },
      {
        script = [[docker.network { network = "back", present = false, force = true }]] .. stack("", ""),
        first = { CHANGED, CHANGED, SKIPPED, CHANGED },
        second = false,
        check = "field web .NetworkSettings.Networks.back.IPAddress | grep '^1'",
      },
    },
    remove = [[
      docker.container { container = "web", present = false }
      docker.network { network = "back", present = false }
      docker.volume { volume = "data", present = false }
    ]],
    check_removed = "! engine network inspect back || exit 1\n! engine volume inspect data",
  },
  {
    name = "a block removes the containers and networks that it made, and no volume",
    slow = true,
    setup = "engine create --name theirs localhost/demo:1",
    script = owned(stack("", "") .. [[
      docker.network { network = "shared" }
      for _, name in ipairs { "theirs", "remade" } do
        docker.container { container = name, image = "localhost/demo:1", start = false }
      end
      docker.container { container = "extra", image = "localhost/demo:1", _notify = restart }]]),
    plan = false,
    second = false,
    check = "engine exec web /bin/sh -c 'echo kept >/data/file'",
    steps = {
      {
        setup = "engine rm remade; engine create --name remade --network shared localhost/demo:1",
        script = owned(stack("", "")),
        shows = { "made anew since", "it still has remade" },
        check = [[test "$(engine ps -a --format {{.Names}} | sort | xargs)" = 'remade theirs web'
          engine network inspect shared]],
      },
      {
        script = owned "",
        second = {},
        check = [[test "$(engine ps -a --format {{.Names}} | sort | xargs)" = 'remade theirs'
      grep kept "$(engine volume inspect --format {{.Mountpoint}} data)/file"
      ! engine network inspect back]],
      },
    },
  },
  {
    name = "a replaced container keeps its anonymous volumes",
    slow = true,
    setup = [[
      mkdir /srv/image; printf 'FROM localhost/demo:1\nVOLUME /data /moved\n' >/srv/image/Dockerfile
      engine build -q -t localhost/db:1 /srv/image
    ]],
    script = [[docker.container { container = "db", image = "localhost/db:1",
      volumes = "/cache", mounts = "type=volume,target=/logs" }]],
    first = CHANGED,
    steps = {
      {
        setup = [[engine exec db /bin/sh -c 'for at in data cache logs moved; do echo $at >/$at/file; done']],
        script = [[docker.container { container = "db", image = "localhost/db:1", labels = "release=2",
          volumes = { "/cache", "named:/moved/" }, mounts = "type=volume,target=/logs" }]],
        check = [[test "$(engine exec db /bin/cat /data/file /cache/file /logs/file | xargs)" = 'data cache logs'
          ! engine exec db /bin/cat /moved/file || exit 1]],
      },
      {
        script = [[docker.container { container = "db", image = "localhost/db:1", auto_remove = true }]],
        check = [[test "$(engine exec db /bin/cat /data/file)" = data]],
      },
      {
        script = [[docker.container { container = "db", image = "localhost/db:1" }]],
        check = [[test "$(engine exec db /bin/cat /data/file)" = data]],
      },
    },
  },
  {
    name = "an image is pulled when absent or asked for and a new one replaces its container",
    http = registry "first",
    script = app "",
    plan = "will-change",
    check = runs "first",
    steps = {
      { http = registry "second", first = "skipped", second = false, check = runs "first" },
      { script = app "pull_always = true", plan = "may-change", second = "executed-unchanged", check = runs "second" },
      { script = [[docker.image { image = "--help" }]], plan = false, fails = "is no image", code = 2 },
      {
        script = login "hush 1",
        hides = "hush",
        check = "grep $(printf 'ci:hush 1' | base64) /root/.docker/config.json",
      },
      {
        script = login "hush 2\n",
        hides = { "hush", "Y2k6aHVzaCA" },
        check = "grep $(printf 'ci:hush 2' | base64) /root/.docker/config.json",
      },
      {
        -- Each engine has its own name for Docker Hub in this file.
        setup = [[hub=docker.io
          ! command -v docker || hub=https://index.docker.io/v1/
          sed -i 's|"auths": {|& "'$hub'": { "auth": "YTpi" },|' /root/.docker/config.json]],
        script = "docker.logout {}",
        check = "! grep YTpi /root/.docker/config.json || exit 1\ngrep Y2k6 /root/.docker/config.json",
      },
    },
    remove = [[docker.logout { server = "@HTTP@" }]],
    check_removed = [[! grep '"auth"' /root/.docker/config.json]],
  },
}
