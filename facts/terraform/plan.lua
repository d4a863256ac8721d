local command = require "deploy.tools.terraform"

-- The plan file holds sensitive values, so it lives only in a private folder, and only until it is shown.
local PLAN = [[scratch=$(mktemp -d) || exit
trap 'rm -rf -- "$scratch"' EXIT
"$program" plan -no-color -lock=false -out="$scratch/plan" "$@" >/dev/null && "$program" show -json "$scratch/plan"]]

---@param marks any Terraform's mirror of a value, with `true` where it is sensitive or unknown.
---@return boolean
local function is_marked(marks)
  for _, inner in pairs(type(marks) == "table" and marks or {}) do
    if is_marked(inner) then
      return true
    end
  end
  return marks == true
end

---@param planned table
---@param side "before"|"after"
---@param key string? An attribute, or nil for the whole value.
---@return any
local function shown(planned, side, key)
  local function part(field)
    local value = planned[field]
    if key and type(value) == "table" then
      return value[key]
    end
    return value
  end
  if side == "after" and is_marked(part "after_unknown") then
    return "(known after apply)"
  end
  return is_marked(part(side .. "_sensitive")) and part(side) ~= nil and "(sensitive)" or part(side)
end

---@param planned table
---@return table before
---@return table after
local function differences(planned)
  local before, after = {}, {}
  local old, new = planned.before or {}, planned.after or {}
  for key in pairs(planned.after and merge(old, new, planned.after_unknown or {}) or {}) do
    if json.encode { old[key] } ~= json.encode { new[key] } or is_marked((planned.after_unknown or {})[key]) then
      before[key], after[key] = shown(planned, "before", key), shown(planned, "after", key)
    end
  end
  return before, after
end

---@param actions string[]
---@return string?
local function action_of(actions)
  return #actions == 2 and "replace" or ({ create = "create", update = "update", delete = "delete" })[actions[1]]
end

return fact {
  summary = "What Terraform or OpenTofu would do: `changes`, each with `action`, `address`, `before` and `after`; "
    .. "or `needs_init`.",
  args = { { "table", name = "settings", required = true, doc = "The arguments of `terraform.apply`." } },
  success_codes = {},
  paths = function(settings)
    return { settings.dir }
  end,
  command = function(settings)
    return command(PLAN, settings)
  end,
  parse = function(out, settings)
    if out.exit_code == 126 or out.exit_code == 127 then
      missing(out.exit_code == 126 and "the folder " .. settings.dir .. " cannot be entered" or out.stderr)
    elseif out.exit_code ~= 0 then
      return regex.test([[(tofu|terraform)\s+init]], out.stderr) and { needs_init = true } or refuse(out.stderr)
    end
    local plan, changes = json.decode(out.stdout), json.list {}
    for _, resource in ipairs(plan.resource_changes or {}) do
      local moves = resource.previous_address or resource.change.importing or resource.change.actions[1] == "forget"
      local action = action_of(resource.change.actions) or moves and "update"
      if action then
        local before, after = differences(resource.change)
        changes[#changes + 1] = { action = action, address = resource.address, before = before, after = after }
      end
    end
    for name, output in pairs(plan.output_changes or {}) do
      local before, after = shown(output, "before"), shown(output, "after")
      local entry = { action = action_of(output.actions), address = "output." .. name, before = before, after = after }
      changes[#changes + 1] = entry.action and entry or nil
    end
    return { changes = changes }
  end,
}
