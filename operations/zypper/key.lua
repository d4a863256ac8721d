return require "operations.dnf._key"([[zypper.key { src = "https://example.org/key.asc" }]])
