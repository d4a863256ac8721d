-- The pieces of the shell text that changes firewalld.
local firewalld = require "deploy.tools.firewalld"

local shell = {}

--- One call of a program, without the "success" that it prints.
---@param ... string
---@return string
function shell.call(...)
  local words = {}
  for index, word in ipairs { ... } do
    words[index] = quote(word)
  end
  return table.concat(words, " ") .. " >/dev/null"
end

--- A command that only reads, and fails if the change after it must not be made.
---@param label string
---@param script string
---@param ... string
---@return Command
function shell.check(label, script, ...)
  local command = sh(script, ...)
  command.label, command.writes = label, {}
  return command
end

---@param zone string
---@return string
function shell.zone_file(zone)
  return ("%s/zones/%s.xml"):format(firewalld.ETC, zone)
end

--- Adds a file to a command's `writes`, with the copy that firewalld makes beside it.
---@param writes string[]
---@param path string
function shell.add_written(writes, path)
  for _, listed in ipairs(writes) do
    if listed == path then
      return
    end
  end
  table.move({ path, path .. ".old" }, 1, 2, #writes + 1, writes)
end

--- A command's `revert`, which has nothing to do once the daemon has stopped. A line that fails does not end it.
---@param lines string[]
---@param functions string?
---@return string?
function shell.revert(lines, functions)
  local text = table.concat(lines, " || status=1\n") .. " || status=1\nexit $status"
  return lines[1] and firewalld.UNLESS_STOPPED .. (functions or "") .. "status=0\n" .. text
end

return shell
