-- Lists a tar or zip archive without unpacking it, on the host or on the controller.
local zip_names = require "deploy.files.zip_names"

local archives = {}

-- Not every BusyBox tar tells the compression by itself.
-- Info-ZIP spells names by the locale, so listing and unpacking must agree on one.
archives.FUNCTIONS = [[
magic() { od -An -tx1 -N4 "$1" | tr -d ' \n'; }
is_zip() { case $(magic "$1") in 504b0304 | 504b0506) ;; *) return 1 ;; esac; }
untar() {
  packed=$1 verb=$2
  shift 2
  case $(magic "$packed") in
  1f8b*) tar -z "$verb" -f "$packed" "$@" ;;
  425a68*) tar -j "$verb" -f "$packed" "$@" ;;
  fd377a58) tar -J "$verb" -f "$packed" "$@" ;;
  28b52ffd) zstd -qt "$packed" && zstd -qdc "$packed" | tar "$verb" -f - "$@" ;;
  *) tar "$verb" -f "$packed" "$@" ;;
  esac
}
unzip() { LC_ALL=C.UTF-8 command unzip "$@"; }
]]

-- Prints the archive's hash, its kind, the hash of all its files one after another, and its listing.
-- With a folder of the archive as `$2`, the second hash is of the files in that. Further arguments narrow it to some
-- of those bytes: they are in turn how many to skip and how many to keep.
archives.SURVEY = archives.FUNCTIONS
  .. [=[
export LC_ALL=C
unset TAR_OPTIONS UNZIP UNZIPOPT
sum() { if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi; }
take() {
  [ "$1" -lt 65536 ] || dd bs=65536 count=$(($1 / 65536)) iflag=fullblock status=none || return
  [ $(($1 % 65536)) = 0 ] || dd bs=$(($1 % 65536)) count=1 iflag=fullblock status=none
}
take_runs() {
  while [ $# -gt 0 ]; do
    take "$1" >/dev/null && take "$2" || return
    shift 2
  done
  cat >/dev/null
}
runs=$(shift 2; echo "$*")
sum_runs() { if [ -z "$runs" ]; then sum; else { take_runs $runs || echo 1 >&4; } | sum; fi; }
# sh has no pipefail, so the command's exit code comes back on a descriptor of its own.
sum_output() { { unpacked=$({ { "$@"; echo $? >&4; } | sum_runs >&3; } 4>&1); } 3>&1; }
[ -f "$1" ] || exit 0
sum <"$1" || exit
if is_zip "$1"; then
  unzip -v >/dev/null 2>&1 && kind=zip || kind=minizip
  echo $kind
  sum_output unzip -p "$1" ${2:+"$2/*"} </dev/null
  listing=$(unzip -l "$1") || exit
  printf '%s\n' "$listing"
  # BusyBox lists a link with a size, and prints nothing for it.
  if [ "$runs" ] && [ $kind = minizip ]; then
    listed=$(printf '%s\n' "$listing" | awk 'END { print $1 }')
    [ "$(unzip -p "$1" </dev/null | wc -c)" -eq "$listed" ] ||
      { echo "the unzip of BusyBox cannot compare a part of a zip that holds links; install unzip" >&2; exit 1; }
  fi
  # The central directory is a few times as long as its listing, and a comment may follow it.
  case $kind$listing in minizip*'?'*)
    echo directory
    tail -c $((${#listing} * 8 + 66000)) "$1" | od -An -v -tx1 | tr -d ' \n' ;;
  esac
else
  case $(tar --version 2>&1) in *GNU* | *bsdtar*) echo escaped ;; *) echo plain ;; esac
  sum_output untar "$1" -xO ${2:+-- "$2"}
  untar "$1" -tv || exit
fi
[ "$unpacked" = 0 ]]=]

local TAR_LINE = [[(?s-u)^(.)([-rwxsStT]{9})[+@]? (.*?) (\d+|\d+, *\d+) ]]
  .. [[(?:-?\d+-\d\d-\d\d \d\d:\d\d(?::\d\d)?|\w{3} [ \d]\d +[\d:]+) (.*)$]]
local ESCAPES = { a = "\a", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t", v = "\v" }
local TYPES = { ["-"] = "file", C = "file", d = "directory", l = "link", h = "hard link" }

---@class ArchiveEntry
---@field name string As the archive has it.
---@field type string "file", "directory", "link", "hard link" or "special file". A link in a zip is a "file".
---@field mode integer? Not known for a zip.
---@field user string? A name or a number, as `group` is. Not known for a zip.
---@field group string?
---@field size integer? Of a file.
---@field target string?
---@field path string? Where it goes, from the folder that it is unpacked in.

---@class Archive
---@field sha256 string?
---@field is_zip boolean?
---@field joined string? The SHA-256 of its files, one after another.
---@field joins_links boolean? Links count in `joined`, as Info-ZIP prints them and BusyBox does not.
---@field entries ArchiveEntry[]
---@field problem string? Why it cannot be unpacked.
---@field escapes string? What the tool said of a name that leads out of the folder.

--- The arguments of `archives.SURVEY`.
---@param path string
---@param folder string?
---@param runs string?
---@return string[]
function archives.survey_words(path, folder, runs)
  local words = { path, folder or "" }
  for count in (runs or ""):gmatch("%d+") do
    words[#words + 1] = count
  end
  return words
end

---@param text string
---@return string
local function unescape(text)
  return (
    regex.replace([[\\([0-7]{3}|.)]], text, function(found)
      return #found[1] == 3 and string.char(tonumber(found[1], 8) & 255) or ESCAPES[found[1]] or found[1]
    end)
  )
end

---@param letters string Such as "rwsr-xr-x".
---@return integer
local function mode_bits(letters)
  local mode = 0
  for index = 1, 9 do
    local letter = letters:sub(index, index)
    mode = mode
      | (letter:find("[rwxst]") and 1 << 9 - index or 0)
      | (letter:find("[sStT]") and 1 << 12 - index // 3 or 0)
  end
  return mode
end

---@param line string
---@param escaped boolean
---@return ArchiveEntry?
local function tar_entry(line, escaped)
  local found = regex.match(TAR_LINE, line)
  if not found then
    return nil
  end
  local entry = { type = TYPES[found[1]] or "special file", mode = mode_bits(found[2]), name = found[5] }
  entry.size = math.tointeger(tonumber(found[4]))
  entry.user, entry.group = found[3]:match("([^%s/]+)[/ ] *([^%s/]+) *$")
  -- BusyBox shows a hard link as an empty file with an arrow.
  if not escaped and entry.type == "file" and found[4] == "0" and entry.name:find(" -> ", 1, true) then
    entry.type = "hard link"
  end
  if entry.type == "link" or entry.type == "hard link" then
    local parts = regex.split(escaped and entry.type == "hard link" and " link to " or " -> ", entry.name)
    if #parts ~= 2 then
      return nil
    end
    entry.name, entry.target = parts[1], escaped and unescape(parts[2]) or parts[2]
  end
  entry.name = escaped and entry.name:find("\\", 1, true) and unescape(entry.name) or entry.name
  return entry
end

---@param line string
---@return ArchiveEntry?
local function zip_entry(line)
  local size, name = line:match("^ *(%d+)  [%d-]+ %d+:%d+   (.+)$")
  local kind = name and (name:sub(-1) == "/" and "directory" or "file")
  return name and { name = name, type = kind, size = math.tointeger(tonumber(size)) } or nil
end

--- What `archives.SURVEY` printed, or false if there is no such file.
---@param stdout string
---@param stderr string
---@param exit_code integer
---@return Archive|false
function archives.parse(stdout, stderr, exit_code)
  local sha256, kind, joined, listing = (stdout .. "\n"):match("^(%x+)[^\n]*\n(%a+)\n(%x+)[^\n]*\n(.*)$")
  -- BusyBox lists a name that leads out without its start, and only says so.
  local escapes = stderr:match("[Rr]emoving leading[^\n]*")
  if not sha256 or not escapes and exit_code ~= 0 then
    local said = stderr:match("[^\n]*[^\n ][^\n]*")
    return (said or exit_code ~= 0)
        and { entries = {}, problem = "it cannot be read: " .. (said or "no reason is given") }
      or false
  end
  local archive = {
    sha256 = sha256,
    is_zip = kind == "zip" or kind == "minizip",
    joins_links = kind == "zip",
    joined = joined,
    escapes = escapes,
    entries = {},
  }
  local dump = archive.is_zip and listing:match("\ndirectory\n(%x*)\n$")
  listing = archive.is_zip and (listing:match("\n *%-%-%-%-[- ]*(\n.*)\n *%-%-%-%-[- ]*\n") or "") or listing
  for line in listing:gmatch("[^\n]+") do
    local entry = archive.is_zip and zip_entry(line) or tar_entry(line, kind == "escaped")
    archive.problem = archive.problem or not entry and "this entry of it cannot be made out: " .. line or nil
    archive.entries[#archive.entries + 1] = entry
  end
  local names = dump and zip_names(dump) or {}
  for index, entry in ipairs(dump and archive.entries or {}) do
    entry.name = #names == #archive.entries and names[index] or entry.name
  end
  if dump and #names ~= #archive.entries then
    archive.problem = "the unzip of BusyBox cannot spell its names; install unzip"
  end
  return archive
end

return archives
