return require("deploy.packages.rpm_key").operation([[zypper.key { src = "https://example.org/key.asc" }]])
