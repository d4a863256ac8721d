return {
  all = { ssh_user = "ops", _sudo = true, release = "1" },
  lb = { "lb1.example" },
  web = { "web[1:3].example" },
}
