local pacman = require "deploy.tools.pacman"

return require("deploy.packages.index_facts").hash("pacman", pacman.INDEX)
