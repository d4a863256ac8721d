-- Where apt keeps things, and how to ask it without letting it write.
local apt = {}

apt.SOURCES = { "/etc/apt/sources.list", "/etc/apt/sources.list.d", "/var/lib/dpkg/arch" }
apt.SETTINGS = { "/etc/apt/preferences", "/etc/apt/preferences.d", table.unpack(apt.SOURCES) }
apt.STAMP = "/var/lib/apt/periodic/deploy-update-stamp"
-- Not the Release files, whose date moves on when nothing else does.
apt.INDEX = "/var/lib/apt/lists/*_Packages* /var/lib/apt/lists/*_Sources*"

--- Shell text that defines `ask TOOL WORD...`, which runs one of apt's tools. apt rebuilds its binary caches at will.
--- Through these links it reads good ones, and replaces only a link.
apt.SCRATCH = [[scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT
ln -s /var/cache/apt/pkgcache.bin /var/cache/apt/srcpkgcache.bin "$scratch"
ask() {
  tool=$1; shift
  "$tool" -o Dir::Cache="$scratch" -o Dir::Log::Planner= -o APT::Cmd::Pattern-Only=true "$@"
}
]]

-- The copy saves downloading what has not changed. Hooks are cleared, since they write.
local FETCH = [[chmod 755 "$scratch"; rm "$scratch"/*.bin; mkdir -p "$scratch/lists/partial"
cp -p /var/lib/apt/lists/*_* "$scratch/lists" 2>/dev/null
printf '#clear APT::Update::%s;\n' Pre-Invoke Post-Invoke Post-Invoke-Success Post-Invoke-Stats >"$scratch/conf"
apt-get update -qq -c "$scratch/conf" -o Dir::Cache="$scratch" -o Dir::State::Lists="$scratch/lists" \
  -o APT::Update::Error-Mode=any -o Acquire::Languages=none -o Acquire::Retries=0 >&2 || exit
tool=$1; shift; set -- "$tool" -o Dir::State::Lists="$scratch/lists" "$@"
]]

--- Shell text that makes `$scratch` a folder of the sources on its input, and adds apt's options for them to the
--- arguments. Each file arrives as a line with its name, and then its own lines behind a dot.
apt.OTHER_SOURCES = [[scratch=$(mktemp -d) || exit
trap 'rm -rf "$scratch"' EXIT; mkdir "$scratch/sources.list.d"; : >"$scratch/sources.list"
while IFS= read -r line; do
  case $line in .*) printf '%s\n' "${line#.}" >>"$scratch/$file" || exit ;; *) file=$line ;; esac
done
set -- "$@" -o Dir::Etc::SourceList="$scratch/sources.list" -o Dir::Etc::SourceParts="$scratch/sources.list.d"
]]

--- The input for that.
---@param files table<string, string> Their texts, by path.
---@return string
function apt.other_sources(files)
  local parts = {}
  for path, text in pairs(files) do
    local name = tostring(path):match("^/etc/apt/(sources%.list%.d/[%w_][%w_.:-]*)$")
      or path == "/etc/apt/sources.list" and "sources.list"
      or refuse(("apt reads no sources from %s"):format(path))
    parts[#parts + 1] = ("%s\n.%s\n"):format(name, (text:gsub("\n", "\n.")))
  end
  return table.concat(parts)
end

---@param tool string
---@param words string[]
---@param fetch boolean? Go by the mirror's index, and leave the host's as it is.
---@return Command
function apt.ask(tool, words, fetch)
  return sh(apt.SCRATCH .. (fetch and FETCH or "") .. [[ask "$@"]], tool, table.unpack(words))
end

--- What `apt-get --simulate` says that it would do.
---@param text string
---@return Transaction
function apt.moves(text)
  local moves = {}
  for verb, name, rest in ("\n" .. text):gmatch("\n(%u%l%l%l) (%S+)([^\n]*)") do
    local before, after = rest:match("^ %[([^%]%s]+)%]"), rest:match("%((%S+) ")
    if verb == "Inst" then
      moves[name] = { before = before, after = after }
    elseif verb == "Conf" then
      moves[name] = moves[name] or { before = after, after = after }
    elseif (verb == "Remv" or verb == "Purg") and before then
      moves[name] = { before = before }
    end
  end
  return moves
end

return apt
