-- The hosts, in groups. A group's named keys are data for its hosts.
return {
  demo = {
    "@local", -- This machine, without SSH.
    port = 8080,
    -- These two keep the demo inside this folder.
    app_dir = controller.folder .. "/out",
    state_dir = controller.folder .. "/.deploy/state",
  },

  -- Real hosts are reached over SSH, with your ssh config and agent:
  -- web = { "web[1:3].example.com", ssh_user = "ops", _sudo = true, port = 80, app_dir = "/srv/app" },
}
