-- How to ask dnf without letting it write.
local rpm = require "deploy.tools.rpm"

local dnf = {}

dnf.SETTINGS = { "/etc/yum.repos.d", "/etc/dnf" }
--- Otherwise a mirror that is down is passed over, and there seems to be nothing new.
dnf.FRESH = { "--refresh", "--setopt=*.skip_if_unavailable=0" }

-- It works on copies, so it refreshes what the real command would, and waits for no lock.
local SIMULATE = [[scratch=$(mktemp -d "${TMPDIR:-/var/tmp}/dnf.XXXXXX") || exit
trap 'rm -rf "$scratch"' EXIT; mkdir "$scratch/cache" "$scratch/state"
cache=/var/cache/libdnf5; [ -d $cache ] || cache=/var/cache/dnf
cp -a $cache/. "$scratch/cache" 2>/dev/null; cp -a /var/lib/dnf/. "$scratch/state" 2>/dev/null
rm -f "$scratch"/*/*.pid
dnf --assumeno --setopt=cachedir="$scratch/cache" --setopt=persistdir="$scratch/state" \
  --setopt=logdir="$scratch" "$@" 2>&1
]] .. rpm.LIST

-- A long name pushes the rest of its row to the next line.
local ROW = [[(?m)^(\S[^\n]*):$|^ (\S+)\s+(\S+)\s+(\S+)\s+\S+\s+[\d.]+ ]]

---@param words string[]
---@return Command
function dnf.simulate(words)
  return sh(SIMULATE, table.unpack(words))
end

--- What a simulation would do, or else why it would not.
---@param text string
---@return Transaction? moves
---@return string said
function dnf.moves(text)
  local installed, moves, heading = rpm.versions(text), {}, ""
  local said = ("\n" .. text):gsub("\ninstalled %S+ %S+ %S+", ""):match("^%s*(.-)%s*$")
  for _, row in ipairs(regex.find_all(ROW, said:match("^(.*)\nTransaction Summary") or "")) do
    heading = row[1] or heading
    local name = row[2] and rpm.name_of(row[2], row[3])
    if name and heading:find("^Removing") then
      moves[name] = moves[name] or { before = installed[name] }
    elseif name and regex.test("^(Installing|Upgrading|Downgrading|Reinstalling)", heading) then
      moves[name] = { before = installed[name], after = (row[4]:gsub("^0:", "")) }
    end
  end
  return regex.test("(?m)^(Transaction Summary|Nothing to do)", said) and moves or nil, said
end

return dnf
