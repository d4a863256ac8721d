-- `guarded`: a block that the host itself reverts unless a new login confirms it.

---@class Runtime
local runtime = ...
local native, raise = runtime.native, runtime.raise

local FIELDS = {
  within = { "seconds", default = 60 },
  revert = { "string" },
  ssh_port = { "integer" },
}
runtime.guard_fields = FIELDS

local LONGEST_WAIT = 86400

---@param given table
---@return table terms
---@return table common
local function check(given)
  local terms, common = runtime.check_call("guarded", FIELDS, given, runtime.common_arguments)
  runtime.complete("guarded", FIELDS, terms)
  if terms.within < 1 or terms.within > LONGEST_WAIT then
    raise(("guarded: `within` must be from 1 to %d seconds"):format(LONGEST_WAIT))
  elseif terms.ssh_port and (terms.ssh_port < 1 or terms.ssh_port > 65535) then
    raise("guarded: `ssh_port` must be a port from 1 to 65535")
  elseif runtime.is_inside("guarded", "handler") then
    raise("guarded cannot be inside guarded or a handler")
  elseif runtime.inner_settings("guarded", common).on then
    raise("guarded watches the host that runs the script, so it cannot be used with `_on`")
  end
  return terms, common
end

--- Only for `prepare`.
---@return boolean
function runtime.authoring.is_guarded()
  return runtime.is_inside "guarded"
end

---@param given table
---@param body function
---@return Result
function runtime.globals.guarded(given, body)
  if type(body) ~= "function" then
    raise('write guarded({ within = 60, revert = "systemctl reload-or-restart ssh" }, function() ... end)')
  end
  runtime.forbid_under_pcall("guarded")
  local terms, common = check(given)
  local source, first = runtime.source(), #runtime.calls + 1
  runtime.ask("guard", terms, runtime.inner_settings("guarded", common))
  local failure = runtime.attempt({ kind = "guarded", has_revert = (terms.revert or "") ~= "" }, function()
    runtime.globals.with(common, body)
    runtime.flush_notified(first)
    runtime.recheck(first)
  end)
  local trouble = runtime.ask("end_of_guard", failure == nil)
  if failure then
    if trouble then
      native.warn(("%s: on %s %s"):format(source, native.host_name, trouble))
    end
    runtime.ask("fail", failure)
  elseif trouble then
    runtime.ask("fail", source .. ": " .. trouble)
  end
  return runtime.block_result(first)
end
