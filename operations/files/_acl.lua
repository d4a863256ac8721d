-- ACL entries as data, for `files.acl`.
local acl = {}

local BITS = { r = 4, w = 2, x = 1 }

--- The bits of "rw", "r-x" or "5". `X` is `x` for a folder, or for a file that someone may run.
---@param text string
---@param node Node?
---@return integer
function acl.bits(text, node)
  local bits = math.tointeger(tonumber(text)) or 0
  local runs = node and (node.type == "directory" or node.mode & tonumber("111", 8) ~= 0)
  for letter in text:gmatch("[rwxX]") do
    bits = bits | (BITS[letter] or runs and BITS.x or 0)
  end
  return bits
end

---@param bits integer
---@return string
function acl.text(bits)
  return (("rwx"):gsub(".", function(letter)
    return bits & BITS[letter] == 0 and "-" or letter
  end))
end

---@param entry table
---@param other table
---@return boolean
local function is_same_slot(entry, other)
  return entry.kind == other.kind and entry.id == other.id and entry.default == other.default
end

---@param entries table[]
---@param slot table `kind`, `id` and `default`.
---@return table?
function acl.find(entries, slot)
  for _, entry in ipairs(entries) do
    if is_same_slot(entry, slot) then
      return entry
    end
  end
end

--- The `expect` for every path of this inode, once it has the entry; one without `permissions` is removed.
---@param inode string
---@param new table
---@param default_mask string?
---@return table
function acl.expect(inode, new, default_mask)
  local function after(old)
    if not old or old.inode ~= inode then
      return old
    end
    local entries = json.list { new.permissions and new }
    for _, entry in ipairs(old.entries) do
      entries[#entries + 1] = not is_same_slot(entry, new) and entry or nil
    end
    old.entries, old.default_mask = entries, default_mask or old.default_mask
    return old
  end
  return { [facts.files.acl] = { about = { inode }, update = after } }
end

--- The facts that tell whether an entry which is not there under this id may be after all: the ACLs of the folders
--- that a new file inherits from, and who holds the ids that a new account might get.
---@param node Node
---@param entries table[]
---@param slot table
---@return table
function acl.observe_doubts(node, entries, slot)
  local above, holders = {}, {}
  for ending in (node.is_new and node.path or ""):gmatch(".()/") do
    above[#above + 1] = facts.files.acl(node.path:sub(1, ending - 1))
  end
  for _, entry in ipairs(is_unknown(slot.id) and entries or {}) do
    if entry.kind == slot.kind and entry.default == slot.default and not is_unknown(entry.id) then
      holders[#holders + 1] = facts.server[slot.kind](entry.id)
    end
  end
  return { above = above, holders = holders }
end

--- Why only execution can tell what the entry is.
---@param held table The value of `facts.files.acl`.
---@param doubts table What `observe_doubts` names.
---@param slot table
---@return string?
function acl.doubt(held, doubts, slot)
  for _, folder in ipairs(doubts.above) do
    if folder and acl.find(folder.entries, merge(slot, { default = true })) then
      return "it may inherit the entry from its folder"
    end
  end
  for _, holder in ipairs(doubts.holders) do
    if not holder then
      return ("the new %s may get the id of an entry that is left over"):format(slot.kind)
    end
  end
  return held.is_unread and "its ACL can be read only once it has been moved" or nil
end

return acl
