-- Roles turn ufw on before they allow SSH, and count on the open connection. Here it stays off until a login can pass.

local common = require "ansible.common"
local engine = require "ansible.engine"
local postponed = require "ansible.postponed"
local stat = require "ansible.modules._stat"

local start = {}

---@param task AnsibleTask
---@return table<string, table> waiting
---@return string name That of the start on the task's host.
local function place_of(task)
  return postponed.of(task.frame.play), "ufw " .. (task.layer._on or "")
end

---@param task AnsibleTask
function start.cancel(task)
  local waiting, name = place_of(task)
  waiting[name] = nil
end

--- In a plan that cannot tell, the start still waits.
---@param task AnsibleTask
local function cancel_if_on(task)
  if (stat.try(task, facts.ufw.state()) or {}).enabled == true then
    start.cancel(task)
  end
end

--- A task that judges its own outcome cannot wait, nor can a handler.
---@param task AnsibleTask
---@param settings table The arguments of `ufw.state`.
function start.call(task, settings)
  if task.check_mode or task.ignores_errors or task.judges_failure or engine.runtime.is_inside "handler" then
    task:call("ufw.state", settings)
    return
  end
  task:call("ufw.state", merge(settings, { if_shut_out = "stay_off" }))
  ---@param if_shut_out string?
  local function again(if_shut_out)
    common.within(task.frame, task.layer, task.call, task, "ufw.state", { enabled = true, if_shut_out = if_shut_out })
  end
  local waiting, name = place_of(task)
  waiting[name] = { finish = again }
  cancel_if_on(task)
end

--- Tries a start that waits, under the line of the task that asked for it.
---@param task AnsibleTask
function start.retry(task)
  local waiting, name = place_of(task)
  if waiting[name] and not task.check_mode then
    waiting[name].finish "stay_off"
    cancel_if_on(task)
  end
end

return start
