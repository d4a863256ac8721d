-- How Terraform or OpenTofu is called. The inventory picks its program in the same order.
local PICK = [[program=$1 folder=$2; shift 2
[ -n "$program" ] || program=${DEPLOY_TERRAFORM:-$(command -v tofu || command -v terraform)} ||
  { echo "neither tofu nor terraform is installed" >&2; exit 127; }
cd -- "$folder" || exit 126
]]

--- `script` finds the program in "$program", and the flags that select what to plan in "$@".
---@param script string
---@param settings table
---@return Command
return function(script, settings)
  local command = sh(PICK .. script, settings.program or "", settings.dir)
  command.env = { TF_IN_AUTOMATION = "1", TF_INPUT = "0", CHECKPOINT_DISABLE = "1", TF_WORKSPACE = settings.workspace }
  for name, value in pairs(settings.vars or {}) do
    command.env["TF_VAR_" .. name] = type(value) == "table" and json.encode(value) or value
  end
  for _, file in ipairs(settings.var_files or {}) do
    command[#command + 1] = "-var-file=" .. file
  end
  for _, target in ipairs(settings.targets or {}) do
    command[#command + 1] = "-target=" .. target
  end
  command[#command + 1] = settings.present == false and "-destroy" or nil
  return command
end
