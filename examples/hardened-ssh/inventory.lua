return {
  servers = {
    "server[1:3].example",
    ssh_user = "ops",
    _sudo = true,
    -- Each needs a file keys/NAME.pub. Nobody else can log in afterwards.
    admins = { "ops" },
  },
}
