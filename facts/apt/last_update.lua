local apt = require "deploy.tools.apt"

return require("deploy.packages.index_facts").last_update("apt", apt.INDEX, apt.STAMP)
