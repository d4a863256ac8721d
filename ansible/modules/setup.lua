local gathering = require "ansible.facts"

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
    if task.is_result_used or task.layer._on then
      task:unsupported "`register` or `delegate_to` for `setup`"
    end
    gathering.gather(task.frame.source)
  end,
}
