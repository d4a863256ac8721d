-- Before the first apply there are no outputs, and so no web hosts.
local web = terraform.outputs("infra").web_ips or {}
web.ssh_user, web._sudo = "ops", true

return {
  control = { "@local", addresses = { "192.0.2.11", "192.0.2.12" } },
  web = web,
}
