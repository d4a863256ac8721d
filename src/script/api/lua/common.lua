-- The arguments that every operation, role and `with` block takes.

---@class Runtime
local runtime = ...

---@type table<string, Argument>
runtime.common_arguments = {
  name = { "string", doc = "The label in output." },
  _tags = { "list", doc = "Names for `--tags` and `--skip-tags`. `always` is selected by any `--tags`." },
  _sudo = { "boolean", doc = "Run it, and read its facts, through sudo." },
  _sudo_user = { "string", doc = "The user for sudo; implies `_sudo` unless that is false." },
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
  _diff = { "boolean", doc = "Show or hide its text diff. Hidden by default for a file that others cannot read." },
  _on = { "string", doc = "Run on this host, group or connector, with that target's login and defaults." },
  _run_once = { "boolean", doc = "The first live host that reaches it runs it; all share the result." },
  _create_only = { "list", doc = "Attributes to set at creation and then leave to others." },
  _detach = { "boolean", doc = "Run its commands as jobs on the host that outlive the connection." },
}

--- The checks that a type alone does not make.
---@param owner string
---@param common table
function runtime.check_common(owner, common)
  for name, value in pairs(common._env or {}) do
    if type(name) ~= "string" or not name:match("^[%a_][%w_]*$") then
      runtime.raise(("%s: `%s` in `_env` is not a variable name; write _env = { NAME = value }"):format(owner, name))
    end
    runtime.check_value(owner, "_env." .. name, { "string|secret|number|boolean" }, value)
  end
  for _, code in ipairs(common._success_exit_codes or {}) do
    runtime.check_value(owner, "_success_exit_codes", { "integer" }, code)
  end
  if (common._retries or 0) < 0 then
    runtime.raise(owner .. ": `_retries` must be 0 or more")
  end
end

--- Inner values win, except that variables, tags and handlers add up.
---@param outer table
---@param inner table
---@return table
function runtime.nest_common(outer, inner)
  local common = runtime.extend(outer, inner)
  if outer._env and inner._env then
    common._env = runtime.extend(outer._env, inner._env)
  end
  for _, name in ipairs { "_tags", "_notify" } do
    if outer[name] and inner[name] then
      common[name] = table.move(inner[name], 1, #inner[name], #outer[name] + 1, { table.unpack(outer[name]) })
    end
  end
  return common
end

--- Checks the host's data keys that are defaults for common arguments.
---@param defaults table
function runtime.check_host_defaults(defaults)
  local owner = "the inventory's data for " .. runtime.native.host_name
  local known = {}
  for name, value in pairs(defaults) do
    local spec = runtime.common_arguments[name]
    local hint = spec and "" or runtime.native.suggestion(name, runtime.keys(runtime.common_arguments))
    if spec then
      known[name] = runtime.check_value(owner, name, spec, value)
    elseif hint ~= "" then
      runtime.raise(("%s has the key `%s`, which is no common argument%s"):format(owner, name, hint))
    end
  end
  runtime.check_common(owner, known)
  runtime.scope.common._tags = known._tags
end

--- Whether `--tags` and `--skip-tags` select a call with these tags.
---@param tags string[]?
---@return boolean
function runtime.is_selected(tags)
  local only, skipped = runtime.native.only_tags, runtime.native.skipped_tags
  local selected = #only == 0
  for _, tag in ipairs(tags or {}) do
    runtime.native.saw_tag(tag)
  end
  for _, tag in ipairs(tags or {}) do
    if runtime.contains(skipped, tostring(tag)) then
      return false
    end
    selected = selected or tag == "always" or runtime.contains(only, tostring(tag))
  end
  return selected
end
