local apk = require "deploy.tools.apk"

return require("deploy.packages.index_facts").last_update("apk", apk.INDEX, apk.STAMP)
