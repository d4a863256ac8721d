local dnf = require "deploy.tools.dnf"
local package_files = require "deploy.packages.package_files"
local packages = require "deploy.packages.operations"
local rpm = require "deploy.packages.rpm"
local words_of = require "deploy.commands.words"

---@class DnfManager: Manager
local manager = rpm.manager("dnf")

-- dnf 5 ignores `exit_on_lock`, so its lock is looked at first. Its `mark install` is called `mark user`.
local RUN = ([[if %s; then
  for lock in /var/lib/dnf/system-repo.lock /usr/lib/sysimage/libdnf5/system-repo.lock /run/dnf/rpmtransaction.lock; do
    holder=$({ %s; } 2>&1)
    [ -z "$holder" ] || { echo "$lock is locked. $holder" >&2; exit 1; }
  done
  [ "$1" != mark ] || { shift 2; set -- mark user "$@"; }
fi
exec dnf -y --setopt=exit_on_lock=1 "$@"]]):format(dnf.IS_5, packages.NAME_HOLDER)

--- The arguments that choose among repositories and packages.
---@type table<string, Argument>
manager.choices = {
  enablerepo = { "list", doc = "Also use these repositories, which are otherwise disabled." },
  disablerepo = { "list", doc = "Leave out these repositories." },
  exclude = { "list", doc = "Leave out these packages; names may hold `*`." },
  nobest = { "boolean", default = false, doc = "Accept an older version if the newest cannot be installed." },
}

---@param args table
---@return string[]
local function choices(args)
  local words = packages.words(args.nobest and "--nobest")
  for _, option in ipairs { "disablerepo", "enablerepo", "exclude" } do
    for _, value in ipairs(args[option] or {}) do
      words[#words + 1] = ("--%s=%s"):format(option, value)
    end
  end
  return words
end

---@param specs string[]
---@return string[]
local function native(specs)
  local words = {}
  for position, spec in ipairs(specs) do
    words[position] = spec:gsub("=", "-")
  end
  return words
end

function manager.install(args, specs)
  local extra = words_of(args.extra_install_args, "extra_install_args")
  return packages.words("install", args.clean and dnf.FRESH, choices(args), extra, native(specs))
end

--- By itself dnf also removes dependencies that nothing else needs, which a later line may name.
function manager.remove(args, specs)
  local extra = words_of(args.extra_uninstall_args, "extra_uninstall_args")
  return packages.words("remove", "--setopt=clean_requirements_on_remove=0", choices(args), extra, native(specs))
end

function manager.upgrade(args)
  local options = packages.words(choices(args), words_of(args.extra_args, "extra_args"))
  return {
    pending = facts.dnf.upgrades(options),
    words = function()
      return packages.words("upgrade", dnf.FRESH, options)
    end,
  }
end

function manager.latest(args)
  local options = packages.words(choices(args), words_of(args.extra_install_args, "extra_install_args"))
  return {
    pending = facts.dnf.upgrades(options),
    words = function(names)
      return packages.words("upgrade", dnf.FRESH, options, names)
    end,
  }
end

---@param said string
---@return string?
local function busy(said)
  local what, pid = said:match("(%a+) already locked by (%d+)")
  return what and ("on dnf's %s, held by process %s"):format(what, pid)
    or said:match("(/%S+) is locked%. ")
    or said:find("Failed to obtain rpm transaction lock", 1, true) and "/run/dnf/rpmtransaction.lock"
    or nil
end

--- dnf would wait for its lock for ever, and downgrade without being allowed to.
function manager.command(args, words, seen)
  if seen.outcome and seen.outcome.downgrades and not args.allow_downgrades then
    refuse("that is a downgrade; set `allow_downgrades = true` to accept it")
  end
  ---@type Command
  local command = package_files.around(args.files, "rpm", packages.words({ "sh", "-c", RUN, "sh" }, words))
  command.detach, command.env, command.retry = true, { LC_ALL = "C" }, packages.wait_for_lock(args, busy)
  command.label = "dnf -y " .. table.concat(words, " ")
  return command, rpm.check_scripts
end

function manager.mark(args, names)
  return (manager.command(args, packages.words({ "mark", "install" }, names), {}))
end

return manager
