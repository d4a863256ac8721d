local FORMAT = [[${Package}\t${Architecture}\t${Version}\t${Status}\t${Provides}\t${Replaces}\t${Section}\n]]
local LINE = ("([^\t\n]*)\t"):rep(6) .. "([^\n]*)\n"

---@param field string
---@return table<string, boolean>?
local function names_in(field)
  if field == "" then
    return nil
  end
  local names = {}
  for name in field:gmatch("([^%s(,]+)[^,]*") do
    names[name] = true
  end
  return next(names) and names or nil
end

return fact {
  summary = "dpkg's native `arch` and its `packages`, each with `version`, `arch`, `section`, `state` and `held`.",
  details = "A package of a foreign architecture is named as in `libc6:i386`. `state` is dpkg's word, such as "
    .. '"installed", "half-configured" or "config-files". `provides` and `replaces` are sets of names.',
  returns = "{ arch: string, packages: table<string, table> }",
  large = true,
  requires = "dpkg-query",
  command = function()
    return { "dpkg-query", "--show", "--showformat", FORMAT, "*" }
  end,
  parse = function(out)
    local own_line = ("\n" .. out.stdout):find("\ndpkg\t", 1, true)
    local native, packages = own_line and out.stdout:match("^dpkg\t([^\t]+)", own_line), {}
    for name, arch, number, status, provides, replaces, section in out.stdout:gmatch(LINE) do
      local selection, state = status:match("^(%S+) %S+ (%S+)$")
      local is_foreign = arch ~= native and arch ~= "all" and arch ~= ""
      local is_known = state ~= "not-installed" or selection == "hold"
      packages[is_foreign and name .. ":" .. arch or name] = is_known
          and {
            version = number,
            arch = arch,
            section = section,
            -- Only a trigger is left, which the next command of any kind runs.
            state = state:sub(1, 8) == "triggers" and "installed" or state,
            held = selection == "hold" or nil,
            provides = names_in(provides),
            replaces = names_in(replaces),
          }
        or nil
    end
    return { arch = native, packages = packages }
  end,
}
