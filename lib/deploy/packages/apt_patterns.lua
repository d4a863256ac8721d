-- Specs for apt that only the index can turn into packages: `php8.*-cli`, `lib*=1.0*` and `nginx>=1.22`.
local WILDCARD = [=[^([a-z0-9+.]?[a-z0-9+.!\[\]-]*[*?\[][a-z0-9+.*?!\[\]-]*)(=[A-Za-z0-9.+~:*-]+)?$]=]
local AT_LEAST = [[^([a-z0-9][a-z0-9+.-]*[a-z0-9+.])>=([0-9][A-Za-z0-9.+~:-]*)$]]

---@type Patterns
return {
  parse = function(spec)
    local wildcard, bounded = regex.match(WILDCARD, spec), regex.match(AT_LEAST, spec)
    return wildcard and spec:sub(1, 1) ~= "-" and { spec = spec, names = wildcard[1], version = wildcard[2] or "" }
      or bounded and { spec = spec, names = bounded[1], least = bounded[2] }
      or nil
  end,
  offered = function(pattern)
    return facts.apt.offered(pattern.names, pattern.least)
  end,
  specs = function(pattern, offered, args, installed)
    local specs = {}
    for name, package in pairs(offered) do
      local is_met = installed[name] == package.installed and package.is_installed_enough
      if not pattern.least then
        specs[#specs + 1] = name .. pattern.version
      elseif is_met or not args.present then
        return { is_met and name or nil }
      elseif package.is_candidate_enough then
        return { name .. "=" .. package.candidate }
      end
    end
    if args.present and not specs[1] then
      missing(("no package matches %s; check the name, or set `update = true`"):format(pattern.spec))
    end
    return specs
  end,
}
