return { slow = true, host = "systemd", ignore = { "/root/.ansible_async" } }
