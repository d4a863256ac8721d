local accounts = require "deploy.accounts.changes"
local leftovers = require "deploy.accounts.leftovers"
local login = require "deploy.accounts.login"
local resources = require "deploy.accounts.resources"
local tools = require "deploy.accounts.tools"

-- Whoever got the id next would own its processes. One with another root is a container's, whose ids are its own.
local IS_IDLE = [=[busy=
for status in $(grep -lsE "^Uid:[[:space:]]+$2[[:space:]]" /proc/[0-9]*/status); do
  process=${status%/status}
  [ ! "$process/root" -ef / ] || busy="$busy ${process#/proc/} ($(cat "$process/comm"))"
done
[ "$busy" ] || exit 0
echo "$1 is now locked, but stays while it has processes:$busy" >&2
echo "end them and run again; or, to keep the user, declare it with locked = false" >&2
exit 1]=]

--- The commands that stop new logins, and then fail if the user is still at work.
---@param user table Its record.
---@param seen table
---@return Command[]
local function shut_out(user, seen)
  local commands, is_idle = tools(seen.tools), sh(IS_IDLE, user.name, user.uid)
  is_idle.label, is_idle.writes = "look for processes of " .. user.name, {}
  local run = { commands.set_expiry(user.name, accounts.LOCK_DAY)[1], commands.lock(user.name)[1] }
  run[3] = not leftovers.shares_uid(user, seen) and is_idle or nil
  return run
end

return operation {
  summary = "A user. It stays if it is the login, or has another id by now. Its own group is removed separately.",
  args = { user = { "string", required = true }, id = { "integer" }, pending = { "table" } },
  after = { "service.running", "systemd.timer", "crontab.entry", "docker.container", "docker.compose" },
  observe = function(args, seen)
    local user = seen.users and seen.users[args.user]
    return merge(login.observe(seen), user and leftovers.observe(user) or {}, {
      users = facts.server.users(),
      tools = facts.server.account_tools(),
      namesake = facts.server.group(args.user),
    })
  end,
  plan = function(args, seen)
    local user = seen.users[args.user]
    if not user then
      return nil
    elseif args.user == login.name(seen) then
      return nil, "this run logs in as that user"
    elseif args.user == "root" then
      return nil, "root cannot be removed"
    elseif not resources.has_same_id(args, user.uid) then
      return nil, "it has another id now, so someone else may have made it"
    end
    local namesake = seen.namesake and seen.namesake.gid == user.gid and seen.namesake or nil
    local target = "user " .. args.user
    local fields = { target = target, before = { uid = user.uid }, run = shut_out(user, seen), login = true }
    leftovers.retire(fields, user, namesake, seen)
    table.insert(fields.run, tools(seen.tools).remove_user_alone(args.user, namesake))
    return change.delete(accounts.foreseen(fields, { user = { name = args.user, becomes = false } }))
  end,
}
