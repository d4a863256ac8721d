-- Asking the host's `stat` about a path, in a way that GNU's, uutils' and BusyBox's all take.
local inodes = {}

inodes.algorithms = { "md5", "sha1", "sha224", "sha256", "sha384", "sha512" }

--- Shell text that sets `$path` from `$1`, with a leading `~` as the acting user's home.
inodes.expand_home = [[case $1 in "~" | "~/"*) path=$(echo ~)${1#?} ;; *) path=$1 ;; esac
]]

inodes.format = "%f|%u|%g|%s|%h|%i|%d|%b|%o|%X|%Y|%Z|%x|%y|%z|%U|%G"

local NUMBERS = { "uid", "gid", "size", "links", "inode_number", "device", "blocks", "block_size" }
local TYPES =
  { [1] = "pipe", [2] = "character", [4] = "directory", [6] = "block", [8] = "file", [10] = "link", [12] = "socket" }

---@param line string What `inodes.format` gives.
---@return table
function inodes.parse(line)
  local words = {}
  for word in (line .. "|"):gmatch("(.-)|") do
    words[#words + 1] = word
  end
  local bits = tonumber(words[1], 16) or refuse("`stat` printed " .. line)
  local inode = { type = TYPES[bits >> 12], mode = bits & 0xfff }
  for index, name in ipairs(NUMBERS) do
    inode[name] = tonumber(words[index + 1])
  end
  for index, name in ipairs { "atime", "mtime", "ctime" } do
    inode[name] = tonumber(words[index + 9]) + (tonumber(words[index + 12]:match("%.(%d+)") or "") or 0) * 1e-9
  end
  inode.user, inode.group = words[16] ~= "UNKNOWN" and words[16] or nil, words[17] ~= "UNKNOWN" and words[17] or nil
  return inode
end

return inodes
