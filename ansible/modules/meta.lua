local engine = require "ansible.engine"
local gathering = require "ansible.facts"
local handlers = require "ansible.handlers"
local progress = require "ansible.progress"
local state = require "ansible.state"

---@param part { is_over: boolean?, waits_on: string? }
---@param task AnsibleTask
local function finish(part, task)
  part.is_over, part.waits_on = not task.frame.waits_on or nil, part.waits_on or task.frame.waits_on
end

---@type table<string, fun(task: AnsibleTask)>
local ACTIONS = {
  noop = function() end,
  flush_handlers = function(task)
    task.continuation = not task.frame.waits_on and function()
      handlers.flush(task.frame.play)
    end or nil
  end,
  reset_connection = function()
    host:reconnect()
  end,
  clear_facts = function()
    gathering.forget()
    state.clear_facts()
  end,
  end_host = function(task)
    finish(task.frame.play, task)
  end,
  end_role = function(task)
    finish(task.frame.role_run, task)
  end,
}

--- The first host decides these two for the others.
---@param task AnsibleTask
function ACTIONS.end_batch(task)
  local play = task.frame.play
  finish(play, task)
  play.has_ended, play.may_have_ended = play.is_over, task.frame.waits_on
end

---@param task AnsibleTask
function ACTIONS.end_play(task)
  ACTIONS.end_batch(task)
  state.publish(progress.RUN, "ended", task.frame.waits_on or true, tostring(engine.runtime.boundaries))
end

return ansible.module {
  summary = "Run the handlers now, log in again, or end the play or the role.",
  differences = { "A host that ends its play still runs the handlers that it owes." },
  free_form = "action",
  options = {},
  args = {
    action = {
      "str",
      required = true,
      choices = {
        "clear_facts",
        "end_batch",
        "end_host",
        "end_play",
        "end_role",
        "flush_handlers",
        "noop",
        "reset_connection",
      },
    },
  },
  reads_only = true,
  run = function(args, task)
    ACTIONS[args.action](task)
  end,
}
