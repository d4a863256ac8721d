return {
  runners = {
    "runner[1:2].example",
    ssh_user = "ops",
    _sudo = true,
    gitlab_url = "https://gitlab.example",
    concurrent_jobs = 2,
    -- Take both from the release that you want. Until the sum is right, nothing is installed.
    runner_url = "https://downloads.example/gitlab-runner-linux-amd64",
    runner_sha256 = ("0"):rep(64),
  },
}
