local pip = require "deploy.tools.pip"

-- `show` has judged the markers, but leaves out what extras need. pip before 22.2 has no `inspect`.
local READ = [[listed=$("$program" list --format=freeze) || exit
names=$(printf '%s\n' "$listed" | sed 's/==.*//')
[ -z "$names" ] || "$program" show -- $names || exit
printf '\0'
"$program" inspect 2>/dev/null || :]]

--- pip does not record which extras were asked for, so one counts if all that it always needs is there.
---@param needs table<string, table<string, boolean>>
---@param metadata table
local function add_extras(needs, metadata)
  local extras, is_lacking = {}, {}
  for _, line in ipairs(metadata.requires_dist or {}) do
    local name, extra = pip.normal(line:match("^[%w_.-]*")), line:match([=[extra%s*==%s*["']([^"']*)]=])
    if extra then
      extras[extra] = extras[extra] or {}
      extras[extra][#extras[extra] + 1] = needs[name] and name
      is_lacking[extra] = is_lacking[extra] or not needs[name] and not line:find(";.*%sand%s")
    end
  end
  local own = needs[pip.normal(metadata.name)] or {}
  for extra, names in pairs(extras) do
    for _, name in ipairs(is_lacking[extra] and {} or names) do
      own[name] = true
    end
  end
end

return fact {
  summary = "The set of packages that each Python package needs, with those of any extra that is installed whole.",
  returns = "table<string, table<string, boolean>>",
  args = { pip.argument },
  success_codes = {},
  command = function(program)
    return pip.without_traces(pip.script(READ, program))
  end,
  parse = function(out, program)
    local shown, inspected = pip.answer(out, program):match("^(.-)\0(.*)$")
    local needs = {}
    for name, list in ("\n" .. shown):gmatch("\nName: (%S+).-\nRequires:([^\n]*)") do
      local own = {}
      for other in list:gmatch("[^%s,]+") do
        own[pip.normal(other)] = true
      end
      needs[pip.normal(name)] = own
    end
    for _, package in ipairs(inspected:find("%S") and json.decode(inspected).installed or {}) do
      add_extras(needs, package.metadata)
    end
    return needs
  end,
}
