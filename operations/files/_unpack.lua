-- Compares a folder with an archive, and makes the change that unpacks it.
local archives = require "deploy.files.archives"
local modes = require "operations.files._entry_modes"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local placing = require "deploy.files.placing"
local tree = require "operations.files._tree"

local unpack = {}

local EXECUTABLE, SETGID, CHANGED_MEANWHILE = tonumber("100", 8), tonumber("2000", 8), 75
local MAKERS = { file = "write", ["hard link"] = "write", directory = "directory", link = "link" }

-- All is unpacked in a private folder first, where a full disk or a damaged archive does no harm. The input has a path
-- on each line. Those after a `!` are removed there, and the others are then put in place, all or none.
local SCRIPT = archives.FUNCTIONS
  .. placing.FUNCTIONS
  .. [[
archive=$1 upload=$2 sum=$3 base=${4%/} below=$5 stripped=$6 owner=$7 mode=$8 owned=$9 file_mode=${10} dir_mode=${11}
tar_flags=${12}
discard() { rm -rf "$1" 2>/dev/null || { find "$1" -type d -exec chmod u+rwx {} \; ; rm -rf "$1"; }; }
finish() {
  [ -z "$upload" ] || rm -f "$archive"
  discard "$work"
}
trap finish EXIT
trap 'exit 1' HUP INT PIPE TERM
unset TAR_OPTIONS UNZIP UNZIPOPT
case $(sha256sum <"$archive") in "$sum"*) ;; *) echo "$archive"; exit 75 ;; esac
cat >"$work/input" && mkdir "$work/all" || exit
if is_zip "$archive"; then
  unzip -qo "$archive" -d "$work/all"
else
  untar "$archive" "$tar_flags" -C "$work/all"
fi </dev/null || exit
new=$work/new$below
top=$work/all${stripped:+/$stripped}
mkdir -p "${new%/*}" && chmod u+w "${top%/*}" "$top" && mv "$top" "$new" && chmod "$mode" "$new" || exit
while IFS= read -r line; do
  case $line in '!'*) path=$new/${line#?} ;; *) printf '%s\n' "$line" || exit; continue ;; esac
  [ -e "$path" ] || [ -L "$path" ] || { echo "${line#?} was listed, but not unpacked under that name" >&2; exit 1; }
  if [ -w "${path%/*}" ]; then
    discard "$path"
  else
    chmod u+w "${path%/*}" && discard "$path" && chmod u-w "${path%/*}"
  fi || exit
done <"$work/input" >"$work/moves"
[ -z "$file_mode" ] || find "$new" -type f -exec chmod "$file_mode" {} + || exit
[ -z "$dir_mode" ] || find "$new" -mindepth 1 -type d -exec chmod "$dir_mode" {} + || exit
[ -z "$owner" ] || give_tree "$owner" "$work/new$owned" || exit
put_entries "$work/new" "$base/" "$owner" <"$work/moves"]]

--- By layout, which belongs to one call. They name every entry, so its looks share them.
---@type table<Layout, { folder: string, facts: table }>
local known_facts = setmetatable({}, { __mode = "k" })

---@param args table
---@param archive Archive
---@param layout Layout
---@param folder string `dest`, as an absolute path.
---@return table
function unpack.observe(args, archive, layout, folder)
  local like, known = {}, known_facts[layout]
  if known and known.folder == folder then
    return known.facts
  end
  for index, entry in ipairs(layout) do
    local kind = entry.type == "hard link" and "file" or entry.type
    local given = args[kind == "directory" and "dir_mode" or "mode"]
    -- Unless the call gives a mode, only a lost execute bit counts.
    local counts = given or kind == "file" and (entry.mode or 0) & EXECUTABLE ~= 0
    local mode = modes.of(args, kind, entry.mode)
    -- A symbolic mode may change the bits that it has made, which only a closer look can judge.
    mode = mode and modes.of(args, kind, mode) == mode and mode or given
    like[index] = { name = entry.path, type = kind, mode = counts and mode or nil }
    like[index].target = kind == "link" and entry.target or nil
  end
  local compared = fs.lookup(args.dest, { follow = true, like = like })
  local joined = facts.files.joined_sha256(folder, layout.files, archive.joins_links)
  known_facts[layout] = { folder = folder, facts = { compared = compared, joined = joined } }
  return known_facts[layout].facts
end

--- Whether the comparison as a whole shows that each entry is right.
---@param args table
---@param seen table
---@param archive Archive
---@param layout Layout
---@return boolean
local function is_plainly_right(args, seen, archive, layout)
  local compared = seen.inside.compared
  local is_right = compared.unlike[1] == nil
    and seen.inside.joined == archive.joined
    and tree.are_owned(compared.owners, owner.ids(args, seen.owner))
  for _, entry in ipairs(is_right and layout or {}) do
    is_right = is_right and entry.type ~= "hard link"
  end
  return is_right
end

--- What stands at each entry's path, to keep under `seen.nodes`. It is false where that tells no more.
---@param args table
---@param seen table With `inside`, from `unpack.observe`.
---@param archive Archive
---@param layout Layout
---@return table|false
function unpack.observe_entries(args, seen, archive, layout)
  if not seen.at.target.type or is_plainly_right(args, seen, archive, layout) then
    return false
  end
  local nodes = {}
  for index, entry in ipairs(layout) do
    nodes[index] = fs.lookup(paths.join(args.dest, entry.path), { follow = false })
    nodes[entry.path] = entry.type == "directory" and fs.lookup(paths.join(args.dest, entry.path), { follow = true })
      or nil
  end
  return nodes
end

--- What stands at an entry's path. A link counts as a folder only if it leads to one within `dest`. If `dest` is
--- missing, it stands for all.
---@param entry ArchiveEntry
---@param index integer
---@param seen table
---@return Node
local function standing(entry, index, seen)
  if not seen.nodes then
    return seen.at.target
  end
  local followed = seen.nodes[entry.path]
  local is_within = followed and followed.path:find(seen.at.target.path:gsub("/$", "") .. "/", 1, true) == 1
  return is_within and followed.type == "directory" and not followed.foreign_link and followed or seen.nodes[index]
end

--- Whether the node is of the entry's type, which for a file in a zip may be a link.
---@param entry ArchiveEntry
---@param node Node
---@param archive Archive
---@return boolean
local function fits(entry, node, archive)
  local kind = entry.type == "hard link" and "file" or entry.type
  return node.type == kind or (archive.is_zip == true and kind == "file" and node.type == "link")
end

--- The paths to rename into place, why they must be, and the changes of owner or mode that would do otherwise.
---@param args table
---@param seen table
---@param archive Archive
---@param layout Layout
---@return string[] moves
---@return string? reason
---@return { change: Change, moved: boolean }[] adjustments
local function compare(args, seen, archive, layout)
  local moves, moved, nodes, adjustments, reason = {}, {}, {}, {}, nil
  local ids = owner.ids(args, seen.owner)
  for index, entry in ipairs(layout) do
    local path, node = paths.join(args.dest, entry.path), standing(entry, index, seen)
    local with_parent = moved[entry.path:match("^(.*)/") or ""]
    nodes[entry.path] = node
    if not with_parent and node.type and not fits(entry, node, archive) and not args.force then
      refuse(
        ("%s is a %s, and in the archive a %s; set `force = true` to replace it"):format(path, node.type, entry.type)
      )
    end
    moved[entry.path] = with_parent or entry.type ~= "directory" or node.type ~= "directory"
    moves[#moves + 1] = moved[entry.path] and not with_parent and entry.path or nil
    local differs = not fits(entry, node, archive)
      or entry.type == "link" and node.target ~= entry.target
      or entry.type == "hard link" and node.inode ~= nodes[entry.target].inode
      or entry.type == "file"
        and (modes.of(args, "file", entry.mode) or 0) & EXECUTABLE & ~modes.of(args, "file", node.mode) ~= 0
    reason = reason or differs and path .. (node.type and " differs" or " does not exist") or nil
    if not differs and (next(ids) or args.mode or args.dir_mode) then
      local mode = modes.of(args, node.type, node.mode)
      local adjustment = paths.adjust(node.path, node, merge(ids, { mode = mode ~= node.mode and mode or nil }), seen)
      adjustments[#adjustments + 1] = adjustment and { change = adjustment, moved = moved[entry.path] }
    end
  end
  return moves, reason, adjustments
end

--- The ids that tar gives a new entry when root runs it. Only the host can tell what a name stands for.
---@param entry ArchiveEntry
---@return table
local function listed_ids(entry)
  local ids = {}
  for name, id in pairs { user = "uid", group = "gid" } do
    local listed = entry[name] ~= "root" and entry[name]
    ids[id] = listed and (math.tointeger(tonumber(listed)) or unknown()) or nil
  end
  return ids
end

--- What unpacking leaves. A zip's listing has no modes or links, so its entries are only stale.
---@param args table
---@param seen table
---@param archive Archive
---@param layout Layout
---@param ids table
---@return table[] leaves
---@return Fact[] stale
local function outcome(args, seen, archive, layout, ids)
  local dest = seen.at.target
  local leaves, stale = paths.folders(dest, not dest.type and ids or {}, ids), {}
  local setgid = { [""] = (dest.type and dest or dest.above).mode & SETGID }
  for index, entry in ipairs(layout) do
    local path, node = paths.join(dest.path, entry.path), standing(entry, index, seen)
    if archive.is_zip then
      stale[#stale + 1] = not entry.path:find("/") and fs.lookup(path, { follow = true, tree = true }) or nil
    elseif entry.type == "directory" and node.type == "directory" then
      setgid[entry.path] = node.mode & SETGID
    else
      -- A folder that the archive does not list is made by the umask.
      local listed = entry.mode and entry.mode & ~(args.like_tar and seen.user ~= "root" and dest.umask or 0)
      local mode = modes.of(args, entry.type, listed or args.dir_mode and tonumber("777", 8) & ~dest.umask)
      local fields = merge(ids, { path = path }, entry.type == "link" and { target = entry.target } or { mode = mode })
      if entry.type == "directory" then
        setgid[entry.path] = setgid[entry.path:match("^(.*)/") or ""]
        fields.mode = mode and mode | setgid[entry.path]
      end
      local is_rewritten = node.type == "file" and MAKERS[entry.type] == "write"
      if seen.user == "root" and not (args.drops_owners or is_rewritten) then
        fields = merge(listed_ids(entry), fields)
      end
      if node.type and (not is_rewritten or node.links > 1) then
        leaves[#leaves + 1] = fs.remove { path = path }
      end
      leaves[#leaves + 1] =
        fs[MAKERS[entry.type]](is_rewritten and merge({ uid = node.uid, gid = node.gid }, fields) or fields)
    end
  end
  return leaves, stale
end

--- The input of the command. Entries that are one file on the host must part, or each would overwrite the other.
---@param seen table
---@param layout Layout
---@param moves string[]
---@return string
local function listing(seen, layout, moves)
  local inodes, names, lines = {}, {}, {}
  for index, entry in ipairs(seen.nodes and layout or {}) do
    local inode = seen.nodes[index].inode or entry.path --[[@as string]]
    inodes[entry.path], names[inode] = inode, (names[inode] or 0) + 1
  end
  for index, name in ipairs(moves) do
    lines[index] = ((names[inodes[name]] or 0) > 1 and "-" or "+") .. name .. "\n"
  end
  for _, name in ipairs(layout.dropped or {}) do
    lines[#lines + 1] = "!" .. name .. "\n"
  end
  return table.concat(lines)
end

--- The `run`, `leaves` and `stale` of the change.
---@param args table
---@param seen table
---@param archive Archive
---@param layout Layout
---@param moves string[]
---@return Change
local function unpacking(args, seen, archive, layout, moves)
  local dest, ids = seen.at.target, owner.ids(args, seen.owner)
  local base, below = dest.path, ""
  if not dest.type then
    local first = dest.missing_parents[1] or dest.path
    base = first:match("^(.*)/")
    below, moves = dest.path:sub(#base + 1), { first:match("[^/]*$") }
  end
  local upload = args.content and paths.join(base, ".deploy-" .. args.content.sha256:sub(1, 16))
  local command = sh(
    SCRIPT,
    upload or seen.source.path,
    upload and "upload" or "",
    archive.sha256 or "",
    base,
    below,
    layout.stripped,
    paths.chown_word(ids),
    ("%o"):format(tonumber("777", 8) & ~dest.umask),
    not dest.type and paths.is_in_own_folder(dest, ids) and "/" .. moves[1] or below,
    modes.word(args.mode),
    modes.word(args.dir_mode),
    not args.like_tar and "-xop" or args.drops_owners and "-xo" or "-x"
  )
  command.stdin, command.conflict_code = listing(seen, layout, moves), CHANGED_MEANWHILE
  command.work = { work = base .. "/" }
  command.label, command.writes, command.undo = "unpack " .. args.src, {}, true
  for index, name in ipairs(moves) do
    command.writes[index] = paths.join(base, name)
  end
  local leaves, stale = outcome(args, seen, archive, layout, ids)
  leaves[#leaves + 1] = upload and fs.remove { path = upload } or nil
  local run = upload and { fs.write { path = upload, content = args.content, mode = tonumber("600", 8) }, command }
  return { run = run or command, leaves = leaves, stale = stale }
end

---@param args table
---@param seen table
---@param archive Archive
---@param layout Layout
---@return Change[]
function unpack.plan(args, seen, archive, layout)
  local moves, reason, adjustments = {}, nil, {}
  if seen.nodes then
    moves, reason, adjustments = compare(args, seen, archive, layout)
  end
  local exists, changes = seen.at.target.type ~= nil, {}
  local is_needed = reason or not exists or seen.inside.joined ~= archive.joined
  if is_needed then
    local fields = unpacking(args, seen, archive, layout, moves)
    fields.target, fields.after = args.dest, { from = args.src }
    fields.reason = not exists and args.dest .. " does not exist"
      or reason
      or "a file differs from the one in the archive"
    fields.maybe = exists
      and not reason
      and not seen.inside.joined
      and "an earlier operation changes the unpacked files"
    changes[1] = change[exists and "update" or "create"](fields)
  end
  if args.like_tar and layout.has_top and exists then
    local dest = seen.at.target
    local wanted = merge(owner.ids(args, seen.owner), { mode = modes.of(args, "directory", dest.mode) })
    changes[#changes + 1] = paths.adjust(args.dest, dest, wanted, seen)
  end
  for _, adjustment in ipairs(adjustments) do
    changes[#changes + 1] = not (is_needed and adjustment.moved) and adjustment.change or nil
  end
  return changes
end

return unpack
