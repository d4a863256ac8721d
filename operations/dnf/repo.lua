return require "deploy.packages.rpm_repo"("/etc/yum.repos.d", {
  example = [[dnf.repo { src = "app", baseurl = "https://example.org/el9", gpgkey = "https://example.org/key.asc" }]],
})
