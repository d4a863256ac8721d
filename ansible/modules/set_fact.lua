local state = require "ansible.state"
local values = require "ansible.values"

return ansible.module {
  summary = "Set variables for the host's later tasks.",
  differences = { "`cacheable` makes them facts for this run, and nothing is kept for the next." },
  args = { cacheable = { "bool", default = false } },
  any_args = true,
  reads_only = true,
  facts = true,
  run = function(args, task)
    local is_fact, set = args.cacheable, values.merged()
    args.cacheable = nil
    for name, value in pairs(args) do
      if not name:find("^[%a_][%w_]*$") then
        task:fail(("`%s` cannot be a variable's name; use letters, digits and `_`"):format(name))
      elseif value.kind ~= "nothing" then
        set:set(name, value)
        task:set_variable(name, value)
        if is_fact then
          task:set_variable(name, value, state.facts)
        end
      end
    end
    return {
      ansible_facts = function()
        return set
      end,
    }
  end,
}
