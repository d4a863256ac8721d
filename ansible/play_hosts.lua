-- Which hosts run a play, and in what batches.

local common = require "ansible.common"
local engine = require "ansible.engine"
local frames = require "ansible.frames"
local values = require "ansible.values"
local variables = require "ansible.variables"

local play_hosts = {}

--- Runs `body` as a stage, if this host is one of the play's.
---@param play Entry
---@param frame Frame
---@param body fun(frame: Frame)
function play_hosts.run(play, frame, body)
  local own = play.keywords
  local pattern = table.concat(frames.texts(frame, own.hosts), ",")
  local names = variables.ask(frame, { "lookup", "inventory_hostnames", pattern })
  if not names:items()[1] then
    return engine.runtime.native.warn(("%s: no host matches `%s`, so the play is skipped"):format(play.source, pattern))
  end
  local serial = own.serial and values.known(variables.evaluate(frame, own.serial.data)):plain()
  local options = { hosts = names:plain(), serial = serial }
  common.within(frame, {}, stage, own.name and tostring(own.name.written) or pattern, options, function()
    body(
      frames.with_data(
        frame,
        { ansible_play_hosts_all = names, ansible_play_hosts = names, ansible_play_batch = names }
      )
    )
  end)
end

return play_hosts
