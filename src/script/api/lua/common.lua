-- The arguments that every operation, role and `with` block takes.

---@class Runtime
local runtime = ...

---@type table<string, Argument>
runtime.common_arguments = {
  name = { "string", doc = "The label in output." },
  _tags = { "list", doc = "Names for `--tags` and `--skip-tags`. `always` is selected by any `--tags`." },
  _sudo = { "boolean", doc = "Run it, and read its facts, through sudo." },
  _sudo_user = { "string", doc = "The user for sudo; implies `_sudo`, unless that is false here or further in." },
  _sudo_password = { "secret", doc = "The password that sudo asks for." },
  _doas = { "boolean", doc = "Run it through doas, which must not ask for a password." },
  _doas_user = { "string", doc = "The user for doas." },
  _su_user = { "string", doc = "Run it as this user, through su from root." },
  _env = { "table", doc = "Environment variables for its commands and facts. Values may be secrets." },
  _chdir = { "path", doc = "The folder in which its commands run and its relative paths start." },
  _stdin = { "content", doc = "Standard input for its commands." },
  _timeout = { "seconds", doc = "Ends each command's process group on the host after this long; also a fact's." },
  _changed_if = {
    "function",
    doc = "Decides changed or unchanged from `out.stdout`, `out.stderr` and `out.exit_code`.",
  },
  _watch = { "facts", doc = "Decides changed or unchanged by comparing these facts before and after." },
  _refresh = { "families", doc = "Facts to read again afterwards. On a shell command it replaces the default, all." },
  _if = { "function", doc = "Called at once; false or nil makes the operation `skipped`." },
  _success_exit_codes = { "list", doc = "The exit codes that count as success; 0 by default." },
  _ignore_errors = { "boolean", doc = "Report a failure, and go on." },
  _retries = { "integer", doc = "How often to try again after a failure; 3 with `_until`, else 0." },
  _retry_delay = { "seconds", doc = "The pause between tries; 5 by default." },
  _until = { "function", doc = "Try again until this returns true for `out`." },
  _notify = { "handlers", doc = "Owe these handlers a run if this changes something." },
  _diff = { "boolean", doc = "Show all of its text diff, or none. By default private lines are hidden." },
  _no_log = {
    "boolean",
    doc = "Show only its `name` and status: no argument, change, output or error. `-vv` and undo still name its paths.",
  },
  _dry_run = { "boolean", doc = "Change nothing, and only tell in the result's `would_change` whether it would." },
  _undo = {
    "boolean",
    doc = "false keeps no backup of what it replaces or deletes, so `deploy undo` cannot restore it.",
  },
  _on = { "string", doc = "Run on this host, group or connector, with that target's login and defaults." },
  _run_once = { "boolean", doc = "The first live host that reaches it runs it; all share the result." },
  _create_only = { "list", doc = "Attributes to set at creation and then leave to others." },
  _detach = { "boolean", doc = "Run its commands as jobs on the host that outlive the connection." },
}

--- The scope's settings with one more layer. `name` and `_if` act at the call, and are no part of them.
---@param owner string
---@param common table
---@return Settings
function runtime.inner_settings(owner, common)
  local layer = runtime.extend(common)
  layer.name, layer._if = nil, nil
  return next(layer) and runtime.scope.settings:with(owner, layer) or runtime.scope.settings
end
