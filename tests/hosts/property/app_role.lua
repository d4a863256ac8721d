-- luacheck: read globals own
-- Its handler is the same in every call, apart from the common arguments around it.
return role {
  args = { top = { "string" }, file = { "string" }, own = { "boolean" } },
  run = function(args)
    local restart = handler("restart " .. args.top, function()
      server.shell { commands = 'echo "$(id -un) in ${PWD##*/}" >>../restarts' }
    end)
    local common = { name = args.top .. " " .. args.file, content = "new", mode = "600", _notify = restart }
    if args.own then
      own.file(merge(common, { path = args.file }))
    else
      files.put(merge(common, { dest = args.file }))
    end
  end,
}
