return require "operations.dnf._key"([[dnf.key { src = "https://example.org/key.asc" }]])
