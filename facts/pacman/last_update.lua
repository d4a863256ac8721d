local pacman = require "facts.pacman._pacman"

return require("facts.server._index").last_update("pacman", pacman.INDEX, pacman.STAMP)
