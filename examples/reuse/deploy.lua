-- A role, an operation and a fact of this project's own. `deploy doc` here describes all three.
local site = require "roles.site"

site { domain = "example.org" }
site { domain = "docs.example.org", title = "Manual" }

alternatives.choice { link = "pager", path = "/bin/more" }
