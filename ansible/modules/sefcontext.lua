local require_selinux = require "ansible.modules._selinux"
local selinux = require "deploy.tools.selinux"

local FILE_TYPES, LETTERS = {}, {}
for name, spellings in pairs(selinux.FILE_TYPES) do
  FILE_TYPES[spellings[1]], LETTERS[#LETTERS + 1] = name, spellings[1]
end

return ansible.module {
  summary = "Keep an SELinux file context rule. It relabels no file.",
  collection = "community.general",
  differences = {
    "It needs `semanage`. A rule for a whole folder is kept before those for paths within it, which it would hide.",
    "`state: absent` leaves a path's substitution.",
  },
  args = {
    target = { "str", required = true, aliases = { "path" } },
    setype = { "str" },
    ftype = { "str", default = "a", choices = LETTERS },
    state = { "str", default = "present", choices = { "present", "absent" } },
    reload = { "bool", choices = { true } },
    ignore_selinux_state = { "bool", default = false },
  },
  run = function(args, task)
    local present = args.state == "present"
    if present and not args.setype then
      task:fail("`state: present` needs `setype`")
    end
    require_selinux(args, task)
    task:call("selinux.context", {
      target = args.target,
      se_type = present and args.setype or nil,
      file_type = FILE_TYPES[args.ftype],
      present = present,
      relabel = false,
    })
    return { target = args.target, ftype = args.ftype, setype = args.setype, state = args.state }
  end,
}
