local isolated = require "deploy.network.isolated"
local nft = require "deploy.tools.nft"

-- `iif` and `device` need their interface to exist, so the namespace gets one of each name that the text has.
local IN_NAMESPACE = [[family=$1 name=$2 text=$(cat)
shift 2
load() { printf '%s\n' "$text" | nft -f -; }
if ! load 2>/dev/null; then
  number=0
  for interface; do
    number=$((number + 1))
    case $text in *"$interface"*) ip link add name "$interface" type veth peer name "trial$number" 2>/dev/null ;; esac
  done
  load || exit 3
fi
nft -s list table "$family" "$name"]]

local PROBE = isolated .. [[set -f
isolated sh -c "$1" sh "$2" "$3" $(sed -n 's/^ *\([^:]*\):.*/\1/p' /proc/net/dev)]]

return fact {
  summary = "A table as `facts.nftables.table` would give it once nft has loaded the text; or nft's `error`.",
  details = "The text is loaded into an empty network namespace, so the host's own rules stay as they are.",
  args = {
    { "string", name = "family", required = true, choices = nft.FAMILIES, doc = "The table's family." },
    { "string", name = "table", required = true, doc = "Its name." },
    { "string", name = "text", required = true, doc = "Input for `nft -f` that makes the table." },
  },
  requires = { "nft", "unshare" },
  success_codes = { 0, 3 },
  command = function(family, name, text)
    local command = sh(PROBE, IN_NAMESPACE, family, name)
    command.stdin = text
    return command
  end,
  parse = function(out)
    return out.exit_code == 0 and nft.parse(out.stdout) or { error = out.stderr }
  end,
}
