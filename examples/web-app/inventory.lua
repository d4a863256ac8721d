return {
  web = { "app.example", ssh_user = "ops", _sudo = true, app_port = 8000 },
}
