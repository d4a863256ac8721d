return {
  web = { "web[001:400].example.com", ssh_user = "ops", _sudo = true },
}
