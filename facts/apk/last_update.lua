local apk = require "facts.apk._apk"

return require("facts.server._index").last_update("apk", apk.INDEX, apk.STAMP)
