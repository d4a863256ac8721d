local apt = require "deploy.tools.apt"

return require("deploy.packages.index_facts").hash("apt-get", apt.INDEX)
