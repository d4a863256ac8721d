-- A registry is a few static pages. The image has one empty layer, so it can be created but not started.
local LAYER = "sha256:5f70bf18a086007016e948b04aed3b82103a36bea41755b6cddfaf10ace3c6ef"
local CONFIG =
  '{"architecture":"amd64","os":"linux","config":{"Cmd":["/%s"]},"rootfs":{"type":"layers","diff_ids":["%s"]}}'
local CONFIG_DIGESTS = {
  first = "sha256:0b7b13d5ca77810f20beae2cd87a2877b9f42260443c69e403f8786131bc3816",
  second = "sha256:21b5ffcf6161f3bb2c005b4c4ee2dfe2dc85057cb5105cd9f4eca76a76137cf3",
}
local OCI = "application/vnd.oci.image."
local MANIFEST = [[{"schemaVersion":2,"config":{"mediaType":"%sconfig.v1+json","digest":"%s","size":%d},
  "layers":[{"mediaType":"%slayer.v1.tar","digest":"%s","size":1024}]}]]

local function registry(version)
  local config, digest = CONFIG:format(version, LAYER), CONFIG_DIGESTS[version]
  return {
    ["/v2/"] = "{}",
    ["/v2/app/blobs/" .. LAYER] = ("\0"):rep(1024),
    ["/v2/app/blobs/" .. digest] = config,
    ["/v2/app/manifests/latest"] = {
      body = MANIFEST:format(OCI, digest, #config, OCI, LAYER),
      headers = { ["Content-Type"] = OCI .. "manifest.v1+json" },
    },
  }
end

local function app(more)
  return ([[docker.container { container = "app", image = ("@HTTP@/app"):sub(8), start = false, %s }]]):format(more)
end

local function login(password)
  return ([[docker.login { server = "@HTTP@", username = "ci", password = %q }]]):format(password)
end

local function runs(version)
  return "test $(podman container inspect --format '{{.Path}}' app) = /" .. version
end

return {
  {
    name = "an image is pulled when absent or asked for and a new one replaces its container",
    layers = "containers",
    ignore_writes = { "/var/lib/containers", "/etc/cni", "/dev/shm", "/var/tmp" },
    http = registry "first",
    setup = [=[url=@HTTP@; printf '[[registry]]\nlocation = "%s"\ninsecure = true\n' "${url#http://}" >/etc/containers/registries.conf]=],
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
      { script = login "hush 2", hides = { "hush", "Y2k6aHVzaCA" }, check = "podman login --get-login @HTTP@" },
    },
    remove = [[docker.logout { server = "@HTTP@" }]],
    check_removed = "! grep 127.0 /root/.docker/config.json",
  },
}
