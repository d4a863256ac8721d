-- A GitLab runner with the shell executor, on Debian. Create the runner in GitLab, which gives its token:
--   RUNNER_TOKEN=glrt-... deploy run inventory.lua
local home = "/home/gitlab-runner"

local restart = handler("restart the runner", function()
  systemd.service { service = "gitlab-runner", restarted = true }
end)

apt.packages { packages = { "ca-certificates", "curl", "git", "openssh-client" }, update = true, cache_time = 3600 }
server.user { user = "gitlab-runner", home = home, shell = "/bin/bash", system = true }

with({ _notify = restart }, function()
  files.download {
    src = host.data.runner_url,
    sha256sum = host.data.runner_sha256,
    dest = "/usr/local/bin/gitlab-runner",
    mode = "755",
  }
  files.put { src = "gitlab-runner.service", dest = "/etc/systemd/system/gitlab-runner.service", mode = "644" }
end)

-- The runner notices a new configuration by itself. Jobs run as gitlab-runner, which cannot read the token.
files.template {
  src = "config.toml.j2",
  dest = "/etc/gitlab-runner/config.toml",
  mode = "600",
  data = { token = secret.env "RUNNER_TOKEN" },
}

-- For jobs that log in elsewhere. The private key never leaves the host.
ssh.keypair { path = home .. "/.ssh/id_ed25519", user = "gitlab-runner", comment = host.name }

systemd.timer {
  timer = "remove-old-caches",
  command = "mkdir -p ~/cache && find ~/cache -type f -mtime +14 -delete",
  user = "gitlab-runner",
  on_calendar = "daily",
  persistent = true,
}

flush_handlers()
systemd.service { service = "gitlab-runner", enabled = true }
