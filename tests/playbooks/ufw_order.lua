return { layers = "firewalls", own_network = true, slow = true, probe = "ufw status verbose" }
