-- How rpm's packages are named and listed.
local rpm = {}

rpm.LIST = [[rpm -qa --qf 'installed %{NAME} %{ARCH} %{EVR}\n']]

--- A 32-bit library may be installed beside its 64-bit twin.
---@param name string
---@param arch string
---@return string
function rpm.name_of(name, arch)
  return arch:find("^i%d86$") and name .. "." .. arch or name
end

--- The versions in the output of `rpm.LIST`, by name.
---@param text string
---@return table<string, string>
function rpm.versions(text)
  local all, versions = {}, {}
  for name, arch, number in ("\n" .. text):gmatch("\ninstalled (%S+) (%S+) (%S+)") do
    name = rpm.name_of(name, arch)
    all[name] = all[name] or {}
    table.insert(all[name], (number:gsub("^0:", "")))
  end
  all["gpg-pubkey"] = nil
  for name, numbers in next, all do
    table.sort(numbers)
    versions[name] = table.concat(numbers, ", ")
  end
  return versions
end

---@return FactDefinition
function rpm.packages()
  return fact {
    summary = "The version of each installed package, by name, as `[epoch:]version-release`.",
    details = 'A 32-bit one is named as in `glibc.i686`. Several versions, as of a kernel, are joined by ", ".',
    returns = "table<string, string>",
    requires = "rpm",
    command = function()
      return sh(rpm.LIST)
    end,
    parse = function(out)
      return rpm.versions(out.stdout)
    end,
  }
end

--- The arguments of an installation that may stand for packages of other names, if it has anything to do.
---@param words string[]
---@param said string
---@return table<string, boolean>
function rpm.virtual(words, said)
  local virtual = {}
  for _, word in ipairs(said:find("already installed", 1, true) and {} or words) do
    virtual[tostring(word)] = words[1] == "install" or nil
  end
  return virtual
end

return rpm
