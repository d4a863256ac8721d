-- Calls that a task has put off, and that are due at the end of its play.

local engine = require "ansible.engine"

local postponed = {}

---@type table<Play, table<string, table>>
local by_play = {}

--- By a name that the module chooses. Each has the function `finish`.
---@param play Play
---@return table<string, table>
function postponed.of(play)
  by_play[play] = by_play[play] or {}
  return by_play[play]
end

---@param play Play
function postponed.finish(play)
  local due = postponed.of(play)
  by_play[play] = nil
  for _, name in ipairs(engine.runtime.keys(due)) do
    due[name].finish()
  end
end

return postponed
