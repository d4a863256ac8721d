local restart = handler("restart", function()
  server.shell { commands = "date >> scratch/restarts" }
end)
files.template { src = "app.conf.j2", dest = "scratch/app.conf", _notify = restart }
