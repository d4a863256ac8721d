-- A role, an operation and a fact of this project's own. `deploy doc` here describes all three.
local site = require "roles.site"

site { domain = "example.org" }
site { domain = "docs.example.org", title = "Manual" }

-- A small version of the built-in `server.alternative`, to show how an operation is written.
alternatives.choice { link = "pager", path = "/bin/more" }
