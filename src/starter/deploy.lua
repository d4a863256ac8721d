-- What each host should be like, from top to bottom. `deploy doc` lists the operations.
local app_dir = host.data.app_dir

-- A handler runs once, at the end, and only if something that notifies it has changed.
local reload = handler("reload the app", function()
  server.shell { name = "Reload the app", commands = "date >> reloads.log", _chdir = app_dir }
end)

files.directory { name = "Make the app's folder", path = app_dir, mode = "755" }

files.template {
  name = "Configure the app",
  src = "templates/app.conf.j2",
  dest = app_dir .. "/app.conf",
  mode = "644",
  _notify = reload,
}
