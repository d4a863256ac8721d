--- Opens a port to each host of a group.
---@param port integer
---@param group string
local function admit(port, group)
  for _, peer in ipairs(inventory:group(group)) do
    ufw.rule { port = port, proto = "tcp", from = peer.data.address }
  end
end

return role {
  summary = "A firewall that admits SSH, and each tier from the one before it.",
  run = function()
    apt.packages { packages = "ufw", update = true, cache_time = 3600 }

    -- The host takes the change back unless a new login works.
    guarded({ within = 30 }, function()
      -- The rule for a host that leaves the inventory goes with it.
      owned("shop firewall", function()
        ufw.rule { port = 22, proto = "tcp" }
        if host:in_group "lb" then
          ufw.rule { port = 443, proto = "tcp" }
        end
        if host:in_group "web" then
          admit(8000, "lb")
        end
        if host:in_group "db" then
          admit(5432, "web")
        end
      end)
      ufw.state { enabled = true, incoming = "deny", outgoing = "allow" }
    end)
  end,
}
