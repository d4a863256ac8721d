local owned = require "deploy.services.owned"

return owned.removal("A service's start at boot, unless the login may need it.", { enabled = false, running = "any" })
