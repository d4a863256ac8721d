return require "operations.dnf._repo"("/etc/yum.repos.d", {
  example = [[dnf.repo { src = "app", baseurl = "https://example.org/el9", gpgkey = "https://example.org/key.asc" }]],
})
