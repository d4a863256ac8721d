local manager_of = require "ansible.modules._package_manager"

local READERS = {}

---@param task AnsibleTask
---@return table[]
function READERS.apt(task)
  local list = {}
  for name, package in pairs(task:get(facts.apt.status()).packages) do
    local arch, category = package.arch or unknown(), package.section or unknown()
    list[#list + 1] = package.state ~= "config-files"
        and package.state ~= "not-installed"
        and { name = name, version = package.version, arch = arch, category = category, source = "apt" }
      or nil
  end
  return list
end

---@param task AnsibleTask
---@return table[]
function READERS.rpm(task)
  local list = {}
  for position, package in ipairs(task:get(facts.rpm.installed())) do
    -- Ansible makes text of every field, also of Python's `None`.
    local epoch, arch = tostring(package.epoch or "None"), package.arch or "None"
    list[position] = merge(package, { source = "rpm", epoch = epoch, arch = arch })
  end
  return list
end

---@param task AnsibleTask
---@return table[]
function READERS.apk(task)
  local list = {}
  for name, full in pairs(task:get(facts.apk.packages())) do
    local number, release = full, full
    if not is_unknown(full) then
      number, release = full:match("^(%S+)%-(r%d+)")
    end
    list[#list + 1] = { name = name, version = number, release = release, source = "apk" }
  end
  return list
end

local ALIASES = { dnf = "rpm", dnf5 = "rpm", yum = "rpm", zypper = "rpm" }

return ansible.module {
  summary = "Set `ansible_facts.packages`, from apt, rpm or apk.",
  differences = {
    "apt's entries have no `origin`.",
    "`auto` is the manager of the host's family alone, also with `strategy: all`. One that is named must be there.",
  },
  args = {
    manager = { "list", default = { "auto" } },
    strategy = { "str", default = "first", choices = { "first", "all" } },
  },
  reads_only = true,
  facts = { "packages" },
  run = function(args, task)
    local by_name, is_read = {}, {}
    for _, given in ipairs(args.manager) do
      local manager = given:lower() == "auto" and manager_of(task) or given:lower()
      local read = READERS[ALIASES[manager] or manager] or task:unsupported("`package_facts` with " .. manager)
      for _, package in ipairs(is_read[read] and {} or read(task)) do
        by_name[package.name] = by_name[package.name] or {}
        table.insert(by_name[package.name], package)
      end
      is_read[read] = true
      if args.strategy == "first" and next(by_name) then
        break
      end
    end
    return { ansible_facts = { packages = by_name } }
  end,
}
