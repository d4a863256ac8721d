local fetch = require "deploy.packages.fetch"

return fetch.package_file("dpkg-deb", [[dpkg-deb --show --showformat '${Package} ${Architecture} ${Version}' -]])
