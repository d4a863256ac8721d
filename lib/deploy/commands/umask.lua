-- The `umask` of an operation whose tool makes the files.
local umask = {}

---@type Argument
umask.argument = { "string", doc = 'The umask for the files that it makes, in octal, such as "022".' }

---@param mask string?
function umask.check(mask)
  if mask and not mask:find("^0?[0-7][0-7]?[0-7]?$") then
    refuse(('`umask` must be in octal, such as "022", not %q'):format(mask))
  end
end

--- Makes the command run under it.
---@param command Command
---@param mask string?
---@return Command
function umask.apply(command, mask)
  if mask then
    command.script = ("umask %s\n%s"):format(mask, command.script or 'exec "$@"')
  end
  return command
end

return umask
