local apk = require "deploy.tools.apk"

return require("deploy.packages.index_facts").hash("apk", apk.INDEX)
