local package_files = require "deploy.packages.package_files"
local packages = require "deploy.packages.operations"
local rpm = require "deploy.packages.rpm"
local words_of = require "deploy.commands.words"
local zypper = require "deploy.tools.zypper"

---@class ZypperManager: Manager
local manager = rpm.manager("zypper")
manager.plain_removal = { extra_uninstall_args = "--no-clean-deps" }

local RUN = [[ask() { zypper --non-interactive "$@"; }
]] .. zypper.DISPATCH

-- zypper has no command for this. A running one would write its own list over ours.
local MARK = [[list=$1; shift; pid=$(cat /run/zypp.pid 2>/dev/null)
if [ -n "$pid" ] && [ -d "/proc/$pid" ]; then
  echo "locked by the application with pid $pid ($(cat "/proc/$pid/comm"))" >&2; exit 1
fi
printf '%s\n' "$@" | awk 'NR == FNR { kept[$0]; next } !($0 in kept)' - "$list" >"$list.new" &&
  chmod 644 "$list.new" && mv "$list.new" "$list"]]

local AGREE = "--auto-agree-with-licenses"
local REBOOT_NEEDED, RESTART_NEEDED, REPOSITORY_SKIPPED = 102, 103, 106

function manager.install(args, specs)
  return packages.words(
    args.clean and "refresh",
    words_of(args.extra_global_install_args, "extra_global_install_args"),
    { "install", AGREE },
    args.allow_downgrades and "--oldpackage",
    args.allow_unsigned and "--allow-unsigned-rpm",
    args.no_recommends and "--no-recommends",
    words_of(args.extra_install_args, "extra_install_args"),
    specs
  )
end

function manager.remove(args, specs)
  local global, extra =
    words_of(args.extra_global_uninstall_args, "extra_global_uninstall_args"),
    words_of(args.extra_uninstall_args, "extra_uninstall_args")
  return packages.words(global, "remove", extra, specs)
end

function manager.upgrade()
  return {
    pending = facts.zypper.upgrades(),
    words = function()
      return { "refresh", "upgrade", AGREE }
    end,
  }
end

function manager.latest(args)
  return {
    pending = facts.zypper.upgrades(false),
    words = function(names)
      return packages.words({ "refresh", "update", AGREE }, args.no_recommends and "--no-recommends", names)
    end,
  }
end

---@param said string
---@return string?
local function busy(said)
  local holder = said:match("locked by the application with pid (%d+ %b())")
  return holder and "/run/zypp.pid, held by process " .. holder
end

function manager.mark(args, names)
  local command = sh(MARK, zypper.AUTOMATIC, table.unpack(names))
  command.retry = packages.wait_for_lock(args, busy)
  return command
end

--- A repository that is down does not fail a command that did its work without it. Upgrades refresh first, and fail.
function manager.command(args, words)
  ---@type Command
  local command = package_files.around(args.files, "rpm", packages.words({ "sh", "-c", RUN, "sh" }, words))
  command.detach, command.env, command.retry = true, { LC_ALL = "C" }, packages.wait_for_lock(args, busy)
  command.success_codes = { 0, REBOOT_NEEDED, RESTART_NEEDED, REPOSITORY_SKIPPED }
  command.label = "zypper " .. table.concat(words, " ")
  return command, rpm.check_scripts
end

return manager
