local SCRIPT = [[local login = host:get(facts.server.login_connection())
files.put { dest = "/srv/login", content = ("%s %s %d %d %s"):format(login.client, login.address, login.port, login.version, login.interface) }]]

local CHECK = [[set -- $(ip -o -4 address show to @HOST@)
test "$(cat /srv/login)" = "$(echo @HOST@ | sed 's/2$/1/') @HOST@ 22 4 $2"]]

local function case(name, hosts, data)
  return { name = name, hosts = hosts, own_network = true, data = data, script = SCRIPT, check = CHECK }
end

return {
  case("the connection of root's login is known", "debian"),
  case("the connection is known under sudo", { "debian", "dropbear" }, [[ssh_user = "ops", _sudo = true]]),
  case("the connection is known under doas", "alpine", [[ssh_user = "ops", _doas = true]]),
}
