local package_files = require "deploy.packages.package_files"
local packages = require "deploy.packages.operations"
local words_of = require "deploy.commands.words"

---@class ZypperManager: Manager
local manager = require("deploy.packages.rpm").manager("zypper")

local RUN = [[if [ "$1" = refresh ]; then zypper --non-interactive refresh || exit; shift; fi
exec zypper --non-interactive "$@"]]
local AGREE = "--auto-agree-with-licenses"
local REBOOT_NEEDED, RESTART_NEEDED = 102, 103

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
      return { "refresh", "update", AGREE }
    end,
  }
end

function manager.latest()
  return {
    pending = facts.zypper.upgrades(),
    words = function(names)
      return packages.words({ "refresh", "update", AGREE }, names)
    end,
  }
end

---@param said string
---@return string?
local function busy(said)
  local holder = said:match("locked by the application with pid (%d+ %b())")
  return holder and "/run/zypp.pid, held by process " .. holder
end

function manager.command(args, words)
  ---@type Command
  local command = package_files.around(args.files, "rpm", packages.words({ "sh", "-c", RUN, "sh" }, words))
  command.detach, command.env, command.retry = true, { LC_ALL = "C" }, packages.wait_for_lock(args, busy)
  command.success_codes = { 0, REBOOT_NEEDED, RESTART_NEEDED }
  return command
end

return manager
