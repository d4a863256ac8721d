local fetch = require "facts.server._fetch"

return fetch.package_file("dpkg-deb", [[dpkg-deb --show --showformat '${Package} ${Architecture} ${Version}' -]])
