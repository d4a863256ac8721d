-- Reads the account databases through NSS where the host has it, so that directory users are seen too.
local accounts = {}

local LOOK_UP = [[database=$1; shift
if command -v getent >/dev/null; then getent "$database" -- "$@"; else cat "/etc/$database"; fi]]

---@param database "passwd"|"group"
---@param calls any[][]
---@return Command
function accounts.command(database, calls)
  local command = sh(LOOK_UP, database)
  for _, call in ipairs(calls) do
    command[#command + 1] = call[1]
  end
  return command
end

--- For each call, what `record` makes of the fields of its entry, or false.
---@param out Output
---@param calls any[][]
---@param record fun(fields: string[]): table
---@return any[]
function accounts.parse(out, calls, record)
  local entries = {}
  for line in out.stdout:gmatch("[^\n]+") do
    local fields = regex.split(":", line)
    local id = math.tointeger(tonumber(fields[3] or ""))
    if id then
      entries[fields[1]], entries[id] = entries[fields[1]] or fields, entries[id] or fields
    end
  end
  local values = {}
  for index, call in ipairs(calls) do
    values[index] = entries[call[1]] and record(entries[call[1]]) or false
  end
  return values
end

return accounts
