local pacman = require "deploy.tools.pacman"

return require("deploy.packages.index_facts").last_update("pacman", pacman.INDEX, pacman.STAMP)
