-- What to write for the arguments that people know from Ansible.

---@class Runtime
local runtime = ...

--- What ends "has no argument `name`", or nil.
---@param name string
---@param known table<string, Argument>
---@return string?
function runtime.argument_advice(name, known)
  local loop = known._if and "put the call inside `for _, item in ipairs(list) do ... end`"
  local advice = {
    become = known._sudo and "write `_sudo = true`",
    become_user = known._sudo_user and "write `_sudo_user`",
    changed_when = known._changed_if and "write `_changed_if = function(out) ... end`",
    delegate_to = known._on and "write `_on`",
    environment = known._env and not known.env and "write `_env`",
    loop = loop,
    owner = known.user and "write `user`",
    regexp = known.match and "write `match`",
    register = known._if and "keep what the call returns: `local result = ...`",
    state = known.running and "write `running`, `restarted` or `reloaded`, as true or false"
      or known.present and "what is declared is present, unless `present = false`",
    update_cache = known.update and "write `update = true`",
    vars = known.data and "write `data`",
    when = known._if and "put the call inside `if condition then ... end`",
    with_items = loop,
  }
  return advice[name] and "; " .. advice[name] or nil
end
