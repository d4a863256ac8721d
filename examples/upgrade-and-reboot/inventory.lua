return {
  servers = { "server[1:3].example", ssh_user = "ops", _sudo = true },
}
