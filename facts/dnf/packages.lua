return require("facts.rpm._rpm").packages()
