return role {
  summary = "PostgreSQL, with a table that the web hosts may read and add to.",
  args = { password = { "secret", required = true, doc = "That of the role `shop`." } },
  run = function(args)
    local config = host.data.postgres_config
    local restart = handler("restart PostgreSQL", function()
      systemd.service { service = "postgresql", restarted = true }
    end)
    local reload = handler("reload PostgreSQL", function()
      systemd.service { service = "postgresql", reloaded = true }
    end)

    apt.packages { packages = "postgresql" }
    files.put {
      dest = config .. "/conf.d/shop.conf",
      content = ("listen_addresses = 'localhost, %s'\n"):format(host.data.address),
      mode = "644",
      _notify = restart,
    }
    owned("shop clients", function()
      for _, web in ipairs(inventory:group "web") do
        local line = ("hostssl shop shop %s/32 scram-sha-256"):format(web.data.address)
        files.line { path = config .. "/pg_hba.conf", line = line, _notify = reload }
      end
    end)
    flush_handlers()

    -- Debian's `postgresql` unit does not wait for the server.
    systemd.service { service = "postgresql", enabled = true }
    server.wait { name = "Wait for PostgreSQL", command = "pg_isready", timeout = 60 }

    with({ _sudo_user = "postgres" }, function()
      postgres.role { role = "shop", password = args.password }
      postgres.database { database = "shop" }
      postgres.extension { extension = "citext", database = "shop" }
      postgres.sql {
        name = "Create the table",
        psql_database = "shop",
        sql = "CREATE TABLE visits (id integer GENERATED ALWAYS AS IDENTITY, page citext)",
        unless = "SELECT 1 FROM pg_tables WHERE tablename = 'visits'",
      }
      postgres.privileges {
        role = "shop",
        database = "shop",
        on = "table visits",
        privileges = { "SELECT", "INSERT" },
        exclusive = true,
      }
    end)
  end,
}
