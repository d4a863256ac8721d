local NATIVE = { debian = "apt", alpine = "apk", redhat = "dnf", suse = "zypper", arch = "pacman" }

---@param seen table
---@return string
local function choose(seen)
  for _, name in ipairs { NATIVE[seen.os.family] or "apt", "apt", "apk", "dnf", "zypper", "pacman" } do
    if seen.managers[name] then
      return name
    end
  end
  return missing(seen.os.name .. " has none of apt, apk, dnf, zypper and pacman")
end

return operation {
  summary = "Keep packages installed or absent, with whichever package manager the host has.",
  details = "It takes the manager of the host's OS family, or else the first that is installed.",
  example = [[server.packages { packages = { "git", "rsync" }, update = true }]],
  subject = "packages",
  args = {
    packages = { "list", required = true, doc = "Each as `name` or `name=version`." },
    present = { "boolean", default = true, doc = "false removes them." },
    latest = { "boolean", default = false, doc = "Also upgrade those that are given without a version." },
    update = { "boolean", default = false, doc = "Refresh the index first. No other package is upgraded." },
    lock_timeout = require("deploy.packages.operations").lock_timeout,
  },
  observe = function()
    return { os = facts.server.os(), managers = facts.server.package_managers() }
  end,
  owns = "steps",
  steps = function(args, seen)
    local name, given = choose(seen), merge(args)
    if name == "dnf" or name == "zypper" then
      given.clean, given.update = args.update, false
    end
    return step(name .. ".packages", given)
  end,
}
