local apt = require "facts.apt._apt"

return require("facts.server._index").last_update("apt", apt.INDEX, apt.STAMP)
