-- What the service operations of all init systems share.
local service = {}

--- The common arguments, with an operation's `own`.
---@param own table<string, Argument>
---@return table<string, Argument>
function service.args(own)
  local args = {
    service = { "string", required = true, doc = "The service's name." },
    running = {
      "boolean|string",
      default = function(given)
        return not given.masked and given.managed ~= false
      end,
      doc = 'true by default. false stops it, and "any" leaves it as it is.',
    },
    restarted = { "boolean", default = false, doc = "Restart it, unless this call has just started it." },
    reloaded = { "boolean", default = false, doc = "Reload it, unless this call has just started or restarted it." },
    enabled = { "boolean", doc = "Whether it starts at boot. Left as it is if not given." },
    command = { "string", doc = 'A further command of the init system, such as "reset-failed". It runs every time.' },
    validate = { "string", doc = 'Shell text that must succeed before a start, restart or reload: "nginx -t".' },
    settle = { "seconds", default = 0.3, doc = "How long it must stay up after a start, restart or reload." },
  }
  for name, spec in pairs(own) do
    args[name] = spec
  end
  return args
end

---@param args table
function service.check(args)
  if type(args.running) == "string" and args.running ~= "any" then
    refuse(('`running` must be true, false or "any", not %q'):format(args.running))
  elseif args.command and not args.command:find("^%w") then
    refuse('`command` must start with the name of a command, such as "reload"')
  end
end

--- For init systems in which a service is a file or a folder.
---@param what string
---@param name string
function service.check_name(what, name)
  if not name:find("^[%w_][%w_.@:+-]*$") then
    refuse(("%q is not the name of a %s, which holds only letters, digits and _.@:+-"):format(name, what))
  end
end

--- The words of `args.command`.
---@param args table
---@return string ...
function service.command_words(args)
  return table.unpack(regex.split([[\s+]], args.command:match("^(.-)%s*$")))
end

--- Whether the call needs the service to exist. Stopping or disabling an absent one does not.
---@param args table
---@return boolean
function service.needs_it(args)
  return args.running == true or args.enabled == true or args.command ~= nil
end

return service
