local delegation = require "ansible.delegation"
local frames = require "ansible.frames"
local gathering = require "ansible.facts"
local state = require "ansible.state"

return ansible.module {
  summary = "Gather the host's facts anew.",
  differences = { "Each fact is read only if something uses it, so `gather_subset` and `filter` leave none out." },
  args = {
    gather_subset = { "list" },
    gather_timeout = { "int" },
    filter = { "list" },
    fact_path = { "str", choices = { "/etc/ansible/facts.d" } },
  },
  reads_only = true,
  run = function(_, task)
    local owner = delegation.owner_of_facts(task.frame, task.entry)
    if task.is_result_used or not owner and frames.boolean(task.frame, task.frame.keywords.run_once) then
      task:unsupported "`register`, or `run_once` without `delegate_facts`, for `setup`"
    elseif owner then
      state.publish(owner, "has_gathered", true)
    else
      gathering.gather(task.frame.source)
    end
  end,
}
