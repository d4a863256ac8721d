return require("deploy.packages.rpm_key").operation([[dnf.key { src = "https://example.org/key.asc" }]])
