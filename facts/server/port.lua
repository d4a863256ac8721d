return fact {
  summary = "What listens on a port, as in `facts.server.ports`; or false.",
  example = [[local web = host:get(facts.server.port(80))
if web and web.process ~= "nginx" then fail("port 80 is taken") end]],
  args = {
    { "integer", name = "port", required = true, doc = "Its number." },
    { "string", name = "protocol", default = "tcp", choices = { "tcp", "udp" }, doc = "Its protocol." },
  },
  from = function()
    return facts.server.ports()
  end,
  parse = function(ports, port, protocol)
    for _, listener in ipairs(ports) do
      if listener.port == port and listener.protocol == protocol then
        return listener
      end
    end
  end,
}
