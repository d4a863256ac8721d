-- The packages that a call stands for, where that depends on the index or on what is installed.
local selection = {}

---@class Patterns
---@field parse fun(spec: string): table? Nil for an ordinary spec.
---@field offered fun(pattern: table): Fact
---@field specs fun(pattern: table, offered: table, args: table, installed: table): string[]

---@param manager Manager
---@param spec string
---@return table?
function selection.pattern(manager, spec)
  return manager.patterns and manager.patterns.parse(spec)
end

---@param manager Manager
---@param args table
---@return boolean
function selection.is_needed(manager, args)
  for _, spec in ipairs(args.packages) do
    if args.only_installed or selection.pattern(manager, spec) then
      return true
    end
  end
  return false
end

---@param manager Manager
---@param args table
---@param seen table
---@return table
function selection.observe(manager, args, seen)
  local plain, offered = {}, {}
  for _, spec in ipairs(args.packages) do
    local pattern = selection.pattern(manager, spec)
    offered[spec], plain[#plain + 1] = pattern and manager.patterns.offered(pattern), not pattern and spec or nil
  end
  local observed = manager.observe(merge(args, { packages = plain }), seen)
  observed.installed, observed.offered = manager.facts.packages(), offered
  return observed
end

--- Ordinary specs.
---@param manager Manager
---@param args table
---@param seen table
---@return string[]
function selection.of(manager, args, seen)
  local all = {}
  for _, given in ipairs(args.packages) do
    local pattern = selection.pattern(manager, given)
    local specs = pattern and manager.patterns.specs(pattern, seen.offered[given], args, seen.installed) or { given }
    for _, spec in ipairs(specs) do
      local is_left_out = args.only_installed and not seen.installed[manager.name_in(spec, seen, seen.installed)]
      all[#all + 1] = not is_left_out and spec or nil
    end
  end
  return all
end

return selection
