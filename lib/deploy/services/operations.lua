-- What the service operations of all init systems share.
local recheck = require "deploy.services.recheck"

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
    must_exist = { "boolean", default = false, doc = "Fail for an absent one even if it is only to be stopped." },
    may_be_skipped = {
      "boolean",
      default = false,
      doc = "It is no error, and no change, if systemd does not start it because one of its conditions is not met.",
    },
    command = { "string", doc = 'A further command of the init system, such as "reset-failed". It runs every time.' },
    validate = { "string", doc = 'Shell text that must succeed before a start, restart or reload: "nginx -t".' },
    settle = {
      "seconds",
      default = recheck.SETTLE,
      doc = "How long it is watched after a start, restart or reload. With 0, nothing waits for it.",
    },
  }
  for name, spec in pairs(own) do
    args[name] = spec
  end
  return args
end

--- A handler that is left over does not start what a block has stopped or removed.
---@param args table
---@param is_left_over boolean?
function service.prepare(args, is_left_over)
  if is_left_over and args.running == true and (args.restarted or args.reloaded) then
    args.running = "any"
  end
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
  return args.running == true or args.enabled == true or args.command ~= nil or args.must_exist
end

--- The arguments for a service that may have kept dying in an earlier run. That it runs now then proves nothing.
---@param args table
---@param has_looped boolean?
---@return table
function service.after_loop(args, has_looped)
  if has_looped and args.running == true and not args.restarted then
    return merge(args, { restarted = true, restart_reason = recheck.RESTART_REASON })
  end
  return args
end

--- What `running`, `restarted` and `reloaded` ask for. A service in between is neither running nor stopped.
---@param args table
---@param running boolean
---@param stopped boolean
---@return "start"|"stop"|"restart"|"reload"|nil
function service.verb(args, running, stopped)
  if args.running == false then
    return not stopped and "stop" or nil
  elseif not running then
    return args.running == true and "start" or nil
  end
  return args.restarted and "restart" or args.reloaded and "reload" or nil
end

--- The change in which `command` does `verb`, after `validate`. It has no `expect` yet.
---@param args table
---@param verb string
---@param command Command
---@param trouble string? What is wrong with it, such as "has failed", if it is not simply stopped.
---@return Change
function service.change(args, verb, command, trouble)
  local fields = {
    run = args.validate and verb ~= "stop" and { sh(args.validate), command } or command,
    stale = everything,
    surely = args.running == true and (args.restarted or args.reloaded),
  }
  if verb == "restart" or verb == "reload" then
    fields.target, fields.reason =
      verb .. " " .. args.service, args.restart_reason or ("a %s was asked for"):format(verb)
    return change.run(fields)
  end
  fields.before, fields.after = { running = verb == "stop" }, { running = verb == "start" }
  fields.target, fields.reason =
    args.service, args.service .. " " .. (trouble or verb == "stop" and "is running" or "is not running")
  return change.update(fields)
end

--- The change in which `run` gives the service `args.enabled`.
---@param args table
---@param run table
---@return Change
function service.enabling(args, run)
  return change.update {
    target = args.service,
    before = { enabled = not args.enabled },
    after = { enabled = args.enabled },
    reason = args.service .. (args.enabled and " is not enabled" or " is enabled"),
    run = run,
    stale = {},
  }
end

--- The change in which `run` does `args.command`.
---@param args table
---@param run Command
---@return Change
function service.command(args, run)
  return change.run { target = args.command .. " " .. args.service, run = run, surely = true }
end

return service
