local pacman = require "facts.pacman._pacman"

return require("facts.server._index").hash("pacman", pacman.INDEX)
