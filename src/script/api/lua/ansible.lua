-- The way into the front end for Ansible's roles and playbooks, which is loaded when it is first used.

---@class Runtime
local runtime = ...

local front_end

---@return table
function runtime.ansible()
  if not front_end then
    local native = runtime.native.ansible()
    front_end = native.load("init.lua", _G)(runtime, native)
  end
  return front_end
end

--- The script of a playbook.
function runtime.playbook()
  runtime.ansible().playbook()
end

--- For `deploy doc` and `deploy check`.
---@param only_own boolean? Only the project's modules.
---@return table
function runtime.describe_playbooks(only_own)
  return runtime.ansible().describe(only_own)
end
