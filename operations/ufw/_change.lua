-- What `ufw.rule` and `ufw.state` share: their facts, the check for a lockout, and running ufw.
local isolated = require "deploy.network.isolated"
local packets = require "operations.ufw._packets"
local ufw = require "deploy.tools.ufw"

local shared = {}

-- ufw writes its files before the kernel has seen a rule, and may exit with 0 when the kernel refuses it. So the files
-- are loaded afterwards, and after any failure both they and the kernel's rules are put back.
-- Its start makes the jumps from the built-in chains only if its own chains are new, which after a flush they are not.
local RUN = isolated
  .. [[
link_chains() {
  for six in '' 6; do
    set -- "ip${six}tables" -w
    "$@" -S "ufw$six-before-logging-input" >/dev/null 2>&1 || continue
    for way in input output forward; do
      builtin=$(echo $way | tr a-z A-Z)
      wanted=$(for stage in $stages; do echo "ufw$six-$stage-$way"; done)
      [ "$("$@" -S "$builtin" | sed -n "s/^-A $builtin -j //p" | grep -xF "$wanted")" != "$wanted" ] || continue
      for chain in $wanted; do
        "$@" -S "$chain" >/dev/null 2>&1 || "$@" -N "$chain" || return
        while "$@" -D "$builtin" -j "$chain" 2>/dev/null; do :; done
        "$@" -A "$builtin" -j "$chain" || return
      done
    done
  done
}
load() { "$1-restore" -n <"$2"; }
try() { isolated "$1-restore" -n <"$2"; }
cp -p $files "$saved" || exit
for program in iptables ip6tables; do
  rules=$($program -w -S 2>/dev/null) && printf '*filter\n%s\nCOMMIT\n' "$rules" >"$saved/$program"
done
eval "$1" >"$saved/said" 2>&1 && exit
cat "$saved/said" >&2
for file in $files; do cmp -s "$saved/${file##*/}" "$file" || cp -p "$saved/${file##*/}" "$file"; done
for program in iptables ip6tables; do [ ! -f "$saved/$program" ] || $program-restore <"$saved/$program"; done
exit 1]]

--- Among the calls of a change, this loads the files anew.
shared.RELOAD = { "reload" }

---@return table
function shared.observe()
  return {
    state = facts.ufw.state(),
    rules = facts.ufw.rules(),
    drift = facts.ufw.drift(),
    login = facts.server.login_connection(),
  }
end

---@param seen table
function shared.require_ufw(seen)
  if not seen.state then
    missing("ufw is not installed; install the package ufw first")
  end
end

--- Whether ufw lets a new login in. Its before.rules accept loopback, and answers to what came in.
---@param state table
---@param rules UfwRule[]
---@param login table
---@return boolean
local function admits(state, rules, login)
  if not state.enabled or login.interface == "lo" then
    return true
  elseif login.version == 6 and not state.ipv6 then
    return false
  end
  local rule = packets.rule_for_login(rules, login)
  return packets.lets_in(rule and rule.action or state.incoming)
end

--- A login that the loaded rules do not explain comes in by before.rules, which no change here touches.
---@param seen table
---@param state table
---@param rules UfwRule[]
---@return boolean
function shared.shuts_out(seen, state, rules)
  local login = seen.login
  return login and not admits(state, rules, login) and (seen.drift[1] ~= nil or admits(seen.state, seen.rules, login))
end

---@param seen table
---@param state table
---@param rules UfwRule[]
local function check_login(seen, state, rules)
  local login = seen.login
  if shared.shuts_out(seen, state, rules) then
    local advice = 'allow it first, as with ufw.rule { port = %d, proto = "tcp" }, or make the change in `guarded`'
    local text = "ufw would then shut out this login, which comes from %s to port %d; " .. advice
    refuse(text:format(login.client, login.port, login.port))
  end
end

--- Completes a change's `fields`, for calls of ufw that leave `after.state` and `after.rules`.
---@param args table
---@param seen table
---@param calls string[][]
---@param after { state: table, rules: UfwRule[], drift: string[] }
---@param fields Change
---@return Change
function shared.by_calls(args, seen, calls, after, fields)
  if not args.is_guarded then
    check_login(seen, after.state, after.rules)
  end
  local lines, shown, writes_rules = {}, {}, after.rules ~= seen.rules
  for index, call in ipairs(calls) do
    local words = { "ufw" }
    for _, word in ipairs(call) do
      words[#words + 1] = quote(word)
    end
    shown[index] = table.concat(words, " ")
    local starts = call == shared.RELOAD or call[#call] == "enable"
    lines[index] = (starts and "link_chains && " or "") .. shown[index]
    -- Its first start loads the files that the package brings, and only then completes them.
    writes_rules = writes_rules or call[#call] == "enable"
  end
  if writes_rules then
    local verb = after.state.enabled and "load" or "try"
    lines[#lines + 1] = ("%s iptables %s"):format(verb, ufw.RULES[1])
    lines[#lines + 1] = after.state.ipv6 and ("%s ip6tables %s"):format(verb, ufw.RULES[2]) or nil
  end
  local command = sh(RUN, table.concat(lines, " && "))
  command.env = { files = table.concat(ufw.FILES, " "), stages = ufw.STAGES, LC_ALL = "C" }
  command.label, command.writes, command.work = table.concat(shown, " && "), ufw.FILES, { saved = "/etc/ufw" }
  fields.run, fields.expect, fields.stale = { command }, after, { facts.iptables.chains, facts.iptables.rule }
  for _, path in ipairs(ufw.FILES) do
    table.insert(fields.stale, fs.lookup(path))
  end
  return fields
end

return shared
