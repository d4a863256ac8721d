--- A package that stays and needs this one, directly or through others.
---@param args table
---@param seen table
---@return string?
local function needed_by(args, seen)
  local goes, queue, is_queued = {}, { args.package }, { [args.package] = true }
  for _, other in ipairs(args.alike) do
    goes[other.package] = goes[other.package] or other.pip == args.pip
  end
  for _, needed in ipairs(queue) do
    for name, needs in pairs(seen.needs) do
      if needs[needed] and seen.packages[name] and not is_queued[name] then
        if not goes[name] then
          return name
        end
        queue[#queue + 1], is_queued[name] = name, true
      end
    end
  end
end

return operation {
  summary = "A Python package. It stays if another needs it.",
  args = {
    package = { "string", required = true },
    pip = { "string", required = true },
    options = { "table" },
    alike = { "table" },
  },
  observe = function(args, seen)
    local is_there = seen.program or seen.pip3
    return {
      program = facts.server.which(args.pip),
      pip3 = args.pip == "pip" and facts.server.which "pip3",
      packages = is_there and facts.pip.packages(args.pip),
      needs = is_there and facts.pip.needs(args.pip),
    }
  end,
  steps = function(args, seen)
    if not (seen.packages and seen.packages[args.package]) then
      return nil
    end
    local other = needed_by(args, seen)
    if other then
      return nil, other .. " needs it"
    end
    return step(
      "pip.packages",
      { packages = args.package, pip = args.pip, extra_install_args = args.options, present = false }
    )
  end,
}
