local DOCKER = [[mkdir -p /etc/docker /srv/image /root/.docker
echo '{ "storage-driver": "vfs" }' >/etc/docker/daemon.json
setsid dockerd </dev/null >/var/log/dockerd.log 2>&1 &
cd /srv/image; cp --parents -L -t . /bin/sleep $(ldd /bin/sleep | grep -o '/[^ ]*')
until docker info >/dev/null 2>&1; do kill -0 $!; sleep 0.1; done
tar c . | docker import --change 'CMD ["/bin/sleep", "600"]' - demo:1
echo 'FROM demo:1' >Dockerfile; echo 'services: { app: { image: "demo:1" } }' >compose.yaml
]]

return {
  hosts = "debian13",
  layers = { "dockerd", "installers" },
  own_network = true,
  slow = true,
  setup = DOCKER,
  [[docker.container { container = "app" .. n, image = "demo:1" }]],
  [[docker.image { image = "example.org/app:" .. n }]],
  [[docker.network { network = "net" .. n }]],
  [[docker.volume { volume = "data" .. n }]],
  [[docker.build { path = "/srv/image", tags = "app:" .. n }]],
  [[docker.compose { project_directory = "/srv/image", project_name = "app" .. n }]],
  [[docker.login { server = "registry" .. n .. ".example", username = "ci", password = "hush" }]],
  {
    [[docker.logout { server = "registry" .. n .. ".example" }]],
    setup = DOCKER .. [[echo "{ \"auths\": { $(seq -s, -f '"registry%g.example": { "auth": "YTpi" }' 101 140) } }" \
      >/root/.docker/config.json]],
  },
  {
    [[docker.container_exec { container = "app", command = "sleep 0." .. n }]],
    setup = DOCKER .. "docker run -d --name app --network none demo:1",
  },
}
