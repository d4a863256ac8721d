return fact {
  summary = "Ansible's `hostname` and `nodename`.",
  from = function()
    return facts.server.hostname()
  end,
  parse = function(name)
    return { nodename = name, hostname = name:match("^[^.]*") }
  end,
}
