-- The step of `nftables.table` that makes the kernel's table right.
local chain_against = require "operations.nftables._login"
local nft = require "deploy.tools.nft"
local text = require "operations.nftables._text"

-- nft applies all of its input or none. The elements of the named sets are read just before, and go in with it.
local LOAD = [=[family=$1 name=$2 last=$3
shift 3
input=$(cat) || exit
while [ $# -gt 0 ]; do
  listing=$(nft list "$1" "$family" "$name" "$2") || exit
  elements=$(printf '%s\n' "$listing" | sed -n '/^[[:space:]]*elements = {/,/^[[:space:]]}/p' | sed '$d')
  [ -z "$elements" ] || input=$(printf '%s\n' "$input" "add element $family $name $2 ${elements#*=}")
  shift 2
done
printf '%s\n' "$input" "$last" | nft -f -]=]

local MOST_SHOWN = 40

--- The items of `list` that `other` lacks.
---@param list string[]
---@param other string[]
---@return string[]
local function without(list, other)
  local counts, rest = {}, json.list {}
  for _, item in ipairs(other) do
    counts[item] = (counts[item] or 0) + 1
  end
  for _, item in ipairs(list) do
    counts[item] = (counts[item] or 0) - 1
    rest[#rest + 1] = counts[item] < 0 and item or nil
  end
  return rest
end

--- A set may have thousands of elements.
---@param lines string[]
---@return { lines: string[] }
local function shown(lines)
  local first = table.move(lines, 1, math.min(#lines, MOST_SHOWN), 1, json.list {})
  first[#first + 1] = #lines > #first and ("and %d more"):format(#lines - #first) or nil
  return { lines = first }
end

---@param set NftSet?
---@return string[]
local function keys_of(set)
  local keys = {}
  for index, element in ipairs(set and set.elements or {}) do
    keys[index] = nft.key(element)
  end
  return keys
end

--- The names of the dynamic sets whose elements stay, in order.
---@param live NftTable|false
---@param wanted NftTable
---@return string[]
local function lasting_sets(live, wanted)
  local names = {}
  for name, set in pairs(wanted.sets or {}) do
    local old = live and live.sets[name]
    names[#names + 1] = set.is_dynamic and old and old.is_dynamic and old.type == set.type and name or nil
  end
  table.sort(names)
  return names
end

--- Adds to `gone` and `new` the declared elements of dynamic sets that must go and come.
---@param args table
---@param seen table
---@param gone string[]
---@param new string[]
---@return Command
local function load_command(args, seen, gone, new)
  local command, deletions = sh(LOAD, args.family, args.table, ""), {}
  for _, name in ipairs(lasting_sets(seen.live, seen.wanted)) do
    local live, wanted = keys_of(seen.live.sets[name]), keys_of(seen.wanted.sets[name])
    local kind = seen.live.sets[name].type:find(" : ") and "map" or "set"
    local dropped = without(keys_of(seen.former and seen.former.sets and seen.former.sets[name]), wanted)
    for _, key in ipairs(without(dropped, without(dropped, live))) do
      gone[#gone + 1] = ("%s %s: %s"):format(kind, name, key)
      deletions[#deletions + 1] = ("delete element %s %s %s { %s }"):format(args.family, args.table, name, key)
    end
    for _, key in ipairs(without(wanted, live)) do
      new[#new + 1] = ("%s %s: %s"):format(kind, name, key)
    end
    table.move({ kind, name }, 1, 2, #command + 1, command)
  end
  command[3], command.stdin = table.concat(deletions, "\n"), args.text
  return command
end

---@param args table
---@param seen table
local function check_login(args, seen)
  local login = seen.login
  local chain = login and chain_against(args.family, seen.wanted, login)
  if chain and not (seen.live and chain_against(args.family, seen.live, login)) then
    local advice = "accept it there, or make the change in `guarded`"
    local why = "the chain %s would shut out this login, which comes from %s to port %d; %s"
    refuse(why:format(chain, login.client, login.port, advice))
  end
end

--- Completes the `fields` of a change after which the table is `after`.
---@param args table
---@param command Command
---@param after table|false
---@param fields Change
---@return Change
local function by_command(args, command, after, fields)
  -- Naming a path tells `guarded` that the command needs no `revert`; the watchdog puts packet rules back itself.
  command.writes, command.label = { args.file }, command.script and "nft -f -" or nil
  fields.target, fields.run = ("the table %s %s"):format(args.family, args.table), command
  fields.expect, fields.stale = { live = after }, { facts.nftables.tables }
  return fields
end

return operation {
  observe = function(args, seen)
    local saved = seen.saved and seen.wanted and seen.saved.content
    local needs_former = saved and saved ~= args.text and lasting_sets(seen.live, seen.wanted)[1]
    return {
      live = facts.nftables.table(args.family, args.table),
      wanted = args.present and facts.nftables.trial(args.family, args.table, args.text),
      saved = args.present and fs.lookup(args.file, { follow = true, detail = "content" }),
      former = needs_former and facts.nftables.trial(args.family, args.table, saved) or nil,
      login = args.present and not args.is_guarded and facts.server.login_connection(),
    }
  end,
  plan = function(args, seen)
    local live, wanted = seen.live, seen.wanted
    if live and live.is_iptables then
      refuse(("iptables keeps its rules in the table %s %s; choose another name"):format(args.family, args.table))
    elseif not args.present then
      local command = { "nft", "delete", "table", args.family, args.table }
      return live and change.delete(by_command(args, command, false, { before = shown(live.lines) })) or nil
    elseif wanted.error then
      missing(text.complaint(wanted.error))
    end
    local old = live and live.lines or {}
    local gone, new = without(old, wanted.lines), without(wanted.lines, old)
    local command = load_command(args, seen, gone, new)
    local is_reordered = not (gone[1] or new[1])
    if live and is_reordered and nft.digest(live) == nft.digest(wanted) then
      return nil
    end
    check_login(args, seen)
    return change[live and "update" or "create"](by_command(args, command, merge(wanted, { is_iptables = false }), {
      before = live and not is_reordered and shown(gone) or nil,
      after = not is_reordered and shown(new) or nil,
      reason = live and is_reordered and "its rules are in another order",
    }))
  end,
}
