return require "deploy.packages.rpm_key"([[dnf.key { src = "https://example.org/key.asc" }]])
