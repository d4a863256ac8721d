local roles = require "ansible.roles"

return ansible.module {
  summary = "Put a role in this place.",
  args = require "ansible.modules._role",
  import = function(args, frame, entry)
    local use = roles.use_of_task(args, entry, frame)
    return {
      announce = function()
        roles.announce(use, args.public or args.public == nil and roles.are_public())
      end,
      run = function()
        roles.run(use)
      end,
    }
  end,
}
