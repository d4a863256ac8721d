return require "deploy.packages.rpm_key"([[zypper.key { src = "https://example.org/key.asc" }]])
