local apk = require "facts.apk._apk"

return require("facts.server._index").hash("apk", apk.INDEX)
