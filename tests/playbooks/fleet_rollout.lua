return { count = 3, fails = true, slow = true }
