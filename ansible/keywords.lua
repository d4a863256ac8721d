-- The keywords of plays, roles, blocks and tasks, and where each may stand.

local keywords = {}

---@param text string
---@param ... table<string, true> Further sets that it holds.
---@return table<string, true>
local function set_of(text, ...)
  local set = {}
  for word in text:gmatch("%S+") do
    set[word] = true
  end
  for _, other in ipairs { ... } do
    for word in pairs(other) do
      set[word] = true
    end
  end
  return set
end

--- A task has these from the innermost level that sets them.
keywords.inherited = set_of [[any_errors_fatal become become_exe become_flags become_method become_user check_mode
  connection debugger delegate_facts delegate_to diff ignore_errors ignore_unreachable no_log notify port remote_user
  run_once throttle timeout]]

--- These add up from level to level.
keywords.added = set_of "collections environment module_defaults tags vars when"

keywords.of_role = set_of("name role", keywords.inherited, keywords.added)
keywords.of_block = set_of("name block rescue always", keywords.inherited, keywords.added)
keywords.of_task = set_of(
  [[action args async changed_when delay failed_when listen local_action loop loop_control name poll register retries
  until]],
  keywords.inherited,
  keywords.added
)
keywords.of_play = set_of(
  [[fact_path force_handlers gather_facts gather_subset gather_timeout handlers hosts max_fail_percentage name order
  post_tasks pre_tasks roles serial strategy tasks user vars_files vars_prompt]],
  keywords.inherited,
  keywords.added
)

--- Each is refused unless it has one of these values.
keywords.only = {
  become_exe = { "sudo" },
  become_flags = {},
  debugger = { "never" },
  ignore_unreachable = { "False" },
  fact_path = { "/etc/ansible/facts.d" },
  strategy = { "linear", "free", "host_pinned" },
  vars_prompt = {},
}

return keywords
