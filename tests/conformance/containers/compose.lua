-- `image NAME VERSION` imports BusyBox with a command that waits. `ids` notes which containers run, and since when.
local DOCKER = [=[
mkdir -p /etc/docker /srv/image/bin
echo '{ "storage-driver": "vfs" }' >/etc/docker/daemon.json
setsid dockerd </dev/null >/var/log/dockerd.log 2>&1 &
cd /srv/image
cp /usr/bin/busybox bin/sh
for applet in cat sleep; do ln -s sh bin/$applet; done
ldd bin/sh | grep -o '/[^ ]*' | xargs cp --parents -L -t .
echo 'trap exit TERM; sleep 1000 & wait' >idle
cat >/usr/local/bin/image <<'END'
echo "$2" >/srv/image/version
tar -cC /srv/image . | docker import --change 'CMD ["/bin/sh", "/idle"]' - "$1"
END
echo 'docker ps -q | xargs docker inspect -f "{{.Name}} {{.Id}} {{.State.StartedAt}}" | sort' >/usr/local/bin/ids
chmod +x /usr/local/bin/image /usr/local/bin/ids
until docker info >/dev/null 2>&1; do kill -0 $!; sleep 0.1; done
image demo:1 first
]=]

local function case(fields)
  fields.hosts, fields.layers, fields.own_network = "debian13", { "dockerd", "installers" }, true
  fields.ignore_writes, fields.setup = { "/var/lib/docker", "/root/.docker" }, DOCKER .. (fields.setup or "")
  return fields
end

local function running(names)
  return ('test "$(docker ps --format {{.Names}} | sort | xargs)" = "%s"\n'):format(names)
end

local function shop(more)
  return ('docker.compose { project_directory = "/srv/shop/", _env = { TOKEN = secret.env "TOKEN" }, %s }\n'):format(
    more or ""
  )
end

-- Compose itself finds nothing to do.
local SETTLED = [[ids >/run/ids; cd /srv/shop; TOKEN='hush-1$x' docker compose up -d; ids | diff - /run/ids
]]
local KEPT = 'test "$(docker exec shop-db-1 cat /data/file /anonymous/file | xargs)" = "kept kept"\n'

local WRITE = [=[
files.put { dest = "/etc/shop.env", content = "MODE=one\n" }
files.put { dest = "/srv/shop/compose.yaml", content = [[
services:
  db: { image: "demo:1", volumes: ["data:/data", "/anonymous"], networks: [back] }
  web:
    image: demo:1
    env_file: /etc/shop.env
    environment: { TOKEN: "${TOKEN:?}" }
    ports: ["127.0.0.1:8080:80"]
    depends_on: [db]
    networks: [back]
  side: { image: "demo:1", network_mode: "service:db", volumes_from: ["db:ro"] }
  debug: { image: "demo:1", network_mode: none, profiles: [debug] }
networks: { back: { internal: false } }
volumes: { data: {} }
]] }
]=]

local function app(services, more)
  return {
    setup = ("cat >'/srv/my app/-a.yml' <<'END'\nservices:\n%s\nEND\n"):format(services),
    script = ('docker.compose { project_directory = "/srv/my app", files = "-a.yml", %s }'):format(more or ""),
  }
end

local function with(step, fields)
  for key, value in pairs(fields) do
    step[key] = key == "setup" and value .. "\n" .. step.setup or value
  end
  return step
end

local function owned(body)
  return ([[local restart = handler("restart", function()
      docker.compose { project_directory = "/srv/my app/below", restarted = true }
    end)
    owned("projects", function() %s end)]]):format(body)
end

local BUILT = "  main: { build: ., network_mode: none }"

return {
  slow = true,
  case {
    name = "a project follows its files, is repaired, and keeps its data",
    env = { TOKEN = "hush-1$x" },
    script = WRITE .. shop(),
    plan = { "will-change", "will-change", "may-change" },
    hides = "hush",
    check = running "shop-db-1 shop-side-1 shop-web-1" .. [[
      test "$(docker exec shop-web-1 sh -c 'echo $MODE $TOKEN')" = 'one hush-1$x'
      docker exec shop-db-1 sh -c 'echo kept >/data/file; echo kept >/anonymous/file'
    ]] .. SETTLED,
    steps = {
      {
        setup = "docker stop shop-side-1; docker pause shop-db-1",
        script = [[files.put { dest = "/etc/shop.env", content = "MODE=two\n" }]] .. shop(),
        plan = false,
        second = false,
        shows = { "service web", "exited", "paused" },
        check = running "shop-db-1 shop-side-1 shop-web-1" .. [[
          test "$(docker exec shop-web-1 sh -c 'echo $MODE')" = two
          test "$(ids | grep shop-db)" = "$(grep shop-db /run/ids)"]],
      },
      {
        setup = [[cd /srv/shop; TOKEN=x docker compose up -d debug; docker network disconnect shop_back shop-web-1
          sed -i '/side:/d; s/internal: false/internal: true/' compose.yaml]],
        script = shop(),
        plan = "will-change",
        second = false,
        plan_shows = { "no longer have side", "not on the network shop_back" },
        check = running "shop-db-1 shop-debug-1 shop-web-1"
          .. [[test "$(docker network inspect -f '{{.Internal}} {{len .Containers}}' shop_back)" = 'true 2'
          ]]
          .. SETTLED,
      },
      {
        setup = "image demo:1 second",
        plan = false,
        shows = "another image",
        check = 'test "$(docker exec shop-db-1 cat /version)" = second\nids >/run/ids\n' .. KEPT,
      },
      {
        setup = "sed -i 's/data: {}/data: { driver_opts: { type: tmpfs, device: tmpfs } }/' /srv/shop/compose.yaml",
        plan = false,
        fails = "cannot get its new driver or options",
        check = KEPT,
      },
      {
        setup = "mkdir /opt/shop; echo 'services: { x: { image: demo:1 } }' >/opt/shop/compose.yml",
        script = [[docker.compose { project_directory = "/opt/shop" }]],
        plan = false,
        fails = "was started from /srv/shop",
        check = "ids | diff - /run/ids",
      },
      {
        setup = "rm -r /srv/shop",
        script = shop "present = false",
        plan = "will-change",
        second = false,
        check = [[test -z "$(docker ps -aq)$(docker network ls -qf name=shop)"
          grep kept /var/lib/docker/volumes/shop_data/_data/file]],
      },
      {
        setup = [[docker volume ls -q | grep -vx shop_data | xargs docker volume rm
          echo 'services: { db: { image: "demo:1", network_mode: none, volumes: [/own, /lent] } }' |
            docker compose -p shop -f - create
          docker inspect -f '{{range .Mounts}}{{if eq .Destination "/lent"}}{{.Name}}{{end}}{{end}}' shop-db-1 >/run/lent
          docker create --name theirs -v "$(cat /run/lent):/lent" demo:1]],
        script = shop [[present = false, project_name = "shop", remove_volumes = true]],
        check = [[test "$(docker ps -a --format {{.Names}}) $(docker volume ls -q)" = "theirs $(cat /run/lent)"]],
      },
    },
  },
  case(with(
    app [[
  migrate: { image: "demo:1", network_mode: none, command: sh -c true }
  main:
    image: demo:1
    network_mode: none
    scale: 2
    depends_on: { migrate: { condition: service_completed_successfully } }]],
    {
      name = "jobs may end, and a service that dies fails the run",
      setup = "mkdir -p '/srv/my app/below'",
      plan = false,
      check = running "myapp-main-1 myapp-main-2",
      steps = {
        with(app(BUILT, "build = true"), {
          setup = [[printf 'FROM demo:1\nCOPY page /\n' >'/srv/my app/Dockerfile'; echo one >'/srv/my app/page']],
          plan = false,
          second = "executed-unchanged",
          check = "docker exec $(docker ps -aq) cat /page | grep one; ids >/run/ids",
        }),
        with(app(BUILT, "restarted = true"), { plan = false, second = false, check = "! ids | diff - /run/ids" }),
        with(
          app [[  main: { image: "demo:1", network_mode: none, command: "sh -c 'sleep 1; echo no luck; exit 3'" }]],
          {
            plan = false,
            fails = "died after its start (exit code 3)",
            shows = "no luck",
          }
        ),
        with(app [[  main: { image: "demo:1", network_mode: none, command: "true", entrypoint: sh -c }]], {
          plan = false,
          fails = "list main in `jobs`",
        }),
        with(app([[  main: { image: "demo:1", network_mode: none, command: sleep 0.5 }]], [[jobs = "main"]]), {
          plan = false,
          check = running "",
        }),
        with(app "  main: { imagine: demo }", { plan = false, fails = "imagine" }),
        {
          setup = "mv '/srv/my app/-a.yml' '/srv/my app/compose.yaml'",
          script = [[docker.compose { project_directory = "/srv/my app/below" }]],
          plan = false,
          fails = "below/compose.yaml does not exist",
        },
        {
          setup = [[echo '{ services: { db: { image: "demo:1", volumes: ["data:/data"] } }, volumes: { data: {} } }' \
            >'/srv/my app/below/compose.yaml'; rm '/srv/my app/compose.yaml']],
          script = owned [[files.file { path = "/srv/mark", _notify = restart }
            docker.compose { project_directory = "/srv/my app/below" }]],
          plan = false,
          second = false,
          check = running "below-db-1",
        },
        {
          setup = "rm -r '/srv/my app/below'",
          script = owned "",
          second = {},
          shows = "the volume below_data is no longer declared, but it stays",
          check = [[test "$(docker ps -a --format {{.Image}})$(docker network ls -qf name=below)" = demo:1
            docker volume inspect below_data]] .. "\n" .. running "",
        },
      },
    }
  )),
}
