-- The text that `authorized_key` makes of a file.

local editing = require "ansible.modules._editing"

local keys = {}

local TYPE = [[^(ssh-(ed25519|rsa|dss|xmss@openssh\.com)|ecdsa-sha2-nistp(256|384|521)|rsa-sha2-(256|512)]]
  .. [[|(webauthn-)?sk-ecdsa-sha2-nistp256@openssh\.com|sk-ssh-ed25519@openssh\.com]]
  .. [[|(ssh-(ed25519|rsa|dss|xmss)|(sk-)?ecdsa-sha2-nistp(256|384|521)|sk-ssh-ed25519|rsa-sha2-(256|512))]]
  .. [[-cert-v01@openssh\.com)$]]

---@class AuthorizedKey
---@field options string[]
---@field type string
---@field key string
---@field comment string

---@param text string
---@return string[]
function keys.options(text)
  local options = {}
  for index, found in ipairs(regex.find_all([[(?:[^,"']|"[^"]*"|'[^']*')+]], text)) do
    options[index] = found[0]
  end
  return options
end

---@param line string
---@return AuthorizedKey?
function keys.parse(line)
  local words = editing.words((line:gsub("\\#", "#")))
  for index, word in ipairs(words[1] ~= "#" and words or {}) do
    if words[index + 1] and utf8.len(word) and regex.test(TYPE, word) then
      local options, comment = keys.options(table.concat(words, " ", 1, index - 1)), table.concat(words, " ", index + 2)
      return { options = options, type = word, key = words[index + 1], comment = comment }
    end
  end
end

---@param entry AuthorizedKey
---@param options string[]?
---@return string
local function spell(entry, options)
  local start = entry.options[1] and table.concat(options or entry.options, ",") .. " " or ""
  return ("%s%s %s %s\n"):format(start, entry.type, entry.key, entry.comment)
end

--- What two lines have in common if they differ only in the order of their options.
---@param entry AuthorizedKey
---@return string
local function meaning(entry)
  local places, sorted = {}, {}
  for index, option in ipairs(entry.options) do
    sorted[index], places[option] = option, places[option] or index
  end
  table.sort(sorted, function(one, other)
    local name, other_name = one:match("^[^=]*"), other:match("^[^=]*")
    return name < other_name or name == other_name and places[one] < places[other]
  end)
  return spell(entry, sorted)
end

--- The new text, or nil if the keys are right. A file that changes keeps only the last of equal keys or equal lines.
--- New keys are numbered on from the count of those, so they may come before the end.
---@param text string?
---@param given AuthorizedKey[]
---@param is_present boolean
---@param is_exclusive boolean
---@return string?
function keys.edit(text, given, is_present, is_exclusive)
  local held, count, has_changed, is_given = {}, 0, false, {}
  for index, line in ipairs(editing.lines(editing.as_text(text))) do
    local entry = keys.parse(line)
    local id = entry and entry.key or line
    count = count + (held[id] and 0 or 1)
    held[id] = { place = index, entry = entry, line = entry and spell(entry) or line }
  end
  for index, entry in ipairs(given) do
    local old = held[entry.key]
    is_given[entry.key] = true
    if not is_present then
      held[entry.key], has_changed = nil, has_changed or old ~= nil
    elseif not (old and old.entry and meaning(old.entry) == meaning(entry)) then
      held[entry.key], has_changed = { place = count + index + 0.5, entry = entry, line = spell(entry) }, true
    end
  end
  local kept, lines = {}, {}
  for id, item in pairs(held) do
    local is_unwanted = is_present and is_exclusive and not is_given[id]
    kept[#kept + 1], has_changed = not is_unwanted and item or nil, has_changed or is_unwanted
  end
  table.sort(kept, function(one, other)
    return one.place < other.place
  end)
  for index, item in ipairs(kept) do
    lines[index] = index < #kept and editing.ended(item.line) or item.line
  end
  return has_changed and table.concat(lines) or nil
end

return keys
