local apt = require "facts.apt._apt"

return require("facts.server._index").hash("apt-get", apt.INDEX)
