return { count = 3, inventory = "[db]\nweb3\n" }
