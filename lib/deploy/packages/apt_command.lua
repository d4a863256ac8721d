-- Commands that take apt's or dpkg's lock.
local disk = require "deploy.files.disk"
local package_files = require "deploy.packages.package_files"
local packages = require "deploy.packages.operations"

local command = {}

-- The policy refuses only under this variable, so one that a power cut leaves behind stops nothing.
local NO_START = disk.FUNCTIONS
  .. [[policy=/usr/sbin/policy-rc.d
restore() {
  rm -f $policy.new
  if grep -qs DEPLOY_NO_START $policy; then rm $policy; fi
  if [ -e $policy.saved ] || [ -L $policy.saved ]; then [ -e $policy ] || mv $policy.saved $policy; fi
}
restore; trap restore EXIT; trap 'exit 143' HUP INT TERM
printf '%s\n' '#!/bin/sh' '[ -z "$DEPLOY_NO_START" ] || exit 101' \
  "[ ! -x $policy.saved ] || exec $policy.saved \"\$@\"" >$policy.new &&
  chmod 755 $policy.new && flush /usr/sbin || exit
if [ -e $policy ] || [ -L $policy ]; then mv $policy $policy.saved || exit; fi
mv $policy.new $policy && DEPLOY_NO_START=1 "$@"]]

---@param said string
---@return string?
local function busy(said)
  if said:find("Permission denied", 1, true) then
    return nil
  end
  return said:match("Could not get lock (/[%w/_-]+)")
    or said:match("(/%S+) is locked by another process")
    or said:find("locked by another process") and "of dpkg"
    or nil
end

---@param args table `lock_timeout` and `no_start`.
---@param words string[]|Command
---@return Command
function command.locking(args, words)
  local made = args.no_start and sh(NO_START, table.unpack(words)) or words --[[@as Command]]
  made.env = {
    DEBIAN_FRONTEND = "noninteractive",
    APT_LISTCHANGES_FRONTEND = "none",
    UCF_FORCE_CONFFOLD = "1",
    LC_ALL = "C.UTF-8",
    LANGUAGE = "",
    -- needrestart restarts services from a hook of apt's, without asking the policy.
    NEEDRESTART_SUSPEND = args.no_start and "1" or nil,
  }
  made.retry = packages.wait_for_lock(args, busy)
  return made
end

--- The arguments of every operation that has apt run dpkg.
---@type table<string, Argument>
command.args = {
  no_start = { "boolean", default = false, doc = "Keep the packages' scripts from starting or stopping services." },
  dpkg_options = {
    "list",
    doc = "Options for dpkg, without their dashes. By default `force-confdef` and `force-confold`.",
  },
}

--- The arguments of every operation that refreshes the index.
---@type table<string, Argument>
command.update_args = {
  update_tries = { "integer", default = 1, doc = "How often to try the refresh. The pause doubles from one second." },
  update_max_delay = { "integer", default = 12, doc = "The longest of those pauses, in seconds." },
}

-- Without the option, an unreachable mirror is only a warning.
local UPDATE = [[left=$1 longest=$2 pause=1; shift 2
until apt-get update -q -oAPT::Update::Error-Mode=any "$@"; do
  code=$? left=$((left - 1))
  [ "$left" -gt 0 ] || exit $code
  [ "$pause" -le "$longest" ] || pause=$longest
  sleep "$pause"; pause=$((pause * 2))
done]]

--- Refreshes the index.
---@param args table `lock_timeout` and the `update_args`.
---@param prelude string? Shell text that may add options for apt-get to the arguments.
---@return Command
function command.update(args, prelude)
  local made = sh((prelude or "") .. UPDATE, tostring(args.update_tries or 1), tostring(args.update_max_delay or 0))
  made.label = "apt-get update"
  return command.locking({ lock_timeout = args.lock_timeout }, made)
end

local UNATTENDED = {
  "--yes",
  "--quiet",
  "-oDpkg::Use-Pty=0",
  "-oAPT::Cmd::Pattern-Only=true",
}

--- An apt-get that asks nothing, keeps edited configuration files and outlives the connection.
---@param args table
---@param words string[]
---@return Command
function command.apt_get(args, words)
  local start = packages.words("apt-get", UNATTENDED)
  for _, option in ipairs(args.dpkg_options or { "force-confdef", "force-confold" }) do
    start[#start + 1] = "-oDpkg::Options::=--" .. option
  end
  local made = command.locking(args, package_files.around(args.files, "deb", packages.words(start, words)))
  made.detach = true
  return made
end

return command
