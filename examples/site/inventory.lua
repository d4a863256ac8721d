-- `address` is where the other hosts reach each one.
return {
  all = { ssh_user = "ops", _sudo = true, domain = "shop.example" },
  lb = { { "lb1.example", address = "192.0.2.10" } },
  web = {
    { "web1.example", address = "192.0.2.11" },
    { "web2.example", address = "192.0.2.12" },
    pages = { "index", "sale" },
  },
  db = { { "db1.example", address = "192.0.2.20", postgres_config = "/etc/postgresql/15/main" } },
}
