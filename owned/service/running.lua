local owned = require "deploy.services.owned"

return owned.removal("A service's run, unless the login or another unit may need it.", { running = false })
