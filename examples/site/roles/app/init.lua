--- It waits until the host's last session has ended, or until the load balancer's checks find it up.
---@param state "ready"|"drain"
local function set_state(state)
  haproxy.server { backend = "web", server = host.name, state = state, wait = true, timeout = 60, _on = "lb" }
end

return role {
  summary = "The application, which is out of the load balancer while it restarts.",
  args = { password = { "secret", required = true, doc = "That of the database's role `shop`." } },
  run = function(args)
    local database = inventory:group("db")[1].data.address
    local restart = handler("restart the shop", function()
      set_state "drain"
      systemd.service { service = "shop", restarted = true }
      -- If this fails, the host stays out and the next one is not touched.
      http.request { url = ("http://%s:8000/visits"):format(host.data.address), _retries = 10, _retry_delay = 1 }
    end)

    apt.packages { packages = { "curl", "postgresql-client", "python3" } }
    server.user { user = "shop", system = true, shell = "/usr/sbin/nologin", ensure_home = false }
    server.wait { host = database, port = 5432, timeout = 60 }

    -- A page that leaves the list is removed from the hosts.
    owned("shop pages", function()
      for _, page in ipairs(host.data.pages) do
        files.put { src = "pages/" .. page .. ".txt", dest = "/srv/shop/" .. page, mode = "644" }
      end
    end)

    with({ _notify = restart }, function()
      files.put { src = "shop.py", dest = "/opt/shop/shop.py", mode = "644" }
      files.put { content = args.password, dest = "/etc/shop/db-password", user = "shop", mode = "400" }
      files.template {
        src = "shop.service.j2",
        dest = "/etc/systemd/system/shop.service",
        mode = "644",
        data = { database = database },
      }
    end)
    flush_handlers()
    systemd.service { service = "shop", enabled = true }

    -- Outside the handler, so that it also brings back a host that someone has left out.
    set_state "ready"
  end,
}
