return require("deploy.tools.rpm").packages()
