local ordered = require "facts.ansible._ordered"
local unescape = require("deploy.tools.fstab").unescape

-- A server that is down would make `stat` wait for ever.
local PROBE = [[while read -r device path type options dump pass; do
  case $device in /* | \\* | *:/*) ;; *) continue;; esac
  plain=$(printf '%b' "$(printf %s "$path" | sed 's/\\/\\0/g')")
  sizes=$(timeout 10 stat -f -c '%s %S %b %a %c %d' -- "$plain" 2>/dev/null)
  printf 'mount %s\n' "$device $path $type $options $dump $pass $sizes"
done </proc/self/mounts || exit
lsblk --list --noheadings --paths --output NAME,UUID 2>/dev/null | sed 's/^/uuid /'
! command -v findmnt >/dev/null || sed 's/^/info /' /proc/self/mountinfo]]

local NAMES = "mount device fstype options dump passno size_total size_available block_size block_total "
  .. "block_available block_used inode_total inode_available inode_used uuid"

---@param mount table
---@param sizes string
local function add_sizes(mount, sizes)
  local numbers = {}
  for number in sizes:gmatch("%d+") do
    numbers[#numbers + 1] = tonumber(number)
  end
  if #numbers == 6 then
    local block, fragment, blocks, free, inodes, free_inodes = table.unpack(numbers)
    mount.size_total, mount.size_available, mount.block_size = fragment * blocks, fragment * free, block
    mount.block_total, mount.block_available, mount.block_used = blocks, free, blocks - free
    mount.inode_total, mount.inode_available, mount.inode_used = inodes, free_inodes, inodes - free_inodes
  end
end

return fact {
  summary = "Ansible's `mounts`: those of devices and servers, with their sizes.",
  requires = { "stat", "timeout" },
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local text, uuids, is_bound, mounts = "\n" .. out.stdout, {}, {}, json.list {}
    for device, uuid in text:gmatch("\nuuid (%S+) +(%S+)") do
      uuids[device] = uuid
    end
    for root, path in text:gmatch("\ninfo %S+ %S+ %S+ (%S+) (%S+)") do
      is_bound[path] = is_bound[path] or root ~= "/"
    end
    for device, path, kind, options, dump, pass, sizes in text:gmatch("\nmount" .. (" (%S+)"):rep(6) .. "([^\n]*)") do
      local mount = {
        mount = unescape(path),
        device = unescape(device),
        fstype = kind,
        options = unescape(options) .. (is_bound[path] and ",bind" or ""),
        dump = tonumber(dump),
        passno = tonumber(pass),
        uuid = uuids[device] or "N/A",
      }
      add_sizes(mount, sizes)
      mounts[#mounts + 1] = kind ~= "none" and ordered(NAMES, mount) or nil
    end
    return { mounts = mounts }
  end,
}
