return {
  web = {
    "web1.example",
    -- `site` is the role's name, so these are its arguments on this host.
    { "web2.example", site = { title = "Staging" } },
    ssh_user = "ops",
    _sudo = true,
  },
}
