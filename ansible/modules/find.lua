local host_paths = require "ansible.host_paths"
local paths = require "deploy.files.paths"
local stat = require "ansible.modules._stat"
local values = require "ansible.values"

local SECONDS = { [""] = 1, s = 1, m = 60, h = 3600, d = 86400, w = 604800 }
local BYTES = { [""] = 1, b = 1, k = 1 << 10, m = 1 << 20, g = 1 << 30, t = 1 << 40 }

---@param task AnsibleTask
---@param name string
---@param text string? Such as "-2d".
---@param units table<string, integer>
---@return number?
local function amount(task, name, text, units)
  if text then
    local number, unit = text:lower():match("^(%-?%d+)(%a?)$")
    return tonumber(number or "") and units[unit] and tonumber(number) * units[unit]
      or task:fail("failed to process " .. name)
  end
end

--- A limit below zero is the most, and any other the least.
---@param value number
---@param limit number?
---@return boolean
local function is_within(value, limit)
  return not limit or limit >= 0 and value >= limit or limit < 0 and value <= -limit
end

--- A shell pattern as a regex, in which a backslash or a brace is a character like any other.
---@param glob string
---@return string
local function glob_regex(glob)
  local translated = regex.replace([=[(?s)\[(?:!\]?|\])?[^\]]*\]|.]=], glob, function(found)
    local piece = found[0]
    if #piece > 2 and piece:find("^%[") and piece ~= "[!]" then
      return "[" .. piece:sub(2, -2):gsub("[\\%[%]^&~]", "\\%0"):gsub("^!", "^") .. "]"
    end
    return ({ ["*"] = ".*", ["?"] = "." })[piece] or regex.escape(piece)
  end)
  return "(?s)^" .. translated .. "$"
end

--- The set of those names that one of the patterns matches.
---@param args table
---@param task AnsibleTask
---@param names string[]
---@param patterns string[]
---@return table<string, true>
local function matching(args, task, names, patterns)
  local found = {}
  for _, pattern in ipairs(patterns) do
    local given = { names = ansible.list(names), pattern = pattern }
    local glob = not args.use_regex and glob_regex(pattern)
    for _, name in ipairs(glob and names or task:jinja("names | select('match', pattern) | list", given)) do
      found[name] = (not glob or regex.test(glob, name)) or found[name]
    end
  end
  return found
end

--- What a folder holds. Where an earlier task changes that, the plan's own picture of it takes the host's place.
---@param args table
---@param task AnsibleTask
---@param folder string
---@return { now: integer?, entries: table[] }|false
local function list(args, task, folder)
  local depth = not args.recurse and 1 or args.depth ~= 0 and args.depth or nil
  local listing = stat.try(task, facts.files.listing(folder, depth, args.follow))
  if listing ~= nil or args.age or args.follow then
    return listing or task:get(facts.files.listing(folder, depth, args.follow))
  end
  local node, entries = task:get(fs.lookup(folder, { follow = true, tree = true })), {}
  for _, entry in ipairs(node.entries or {}) do
    entries[#entries + 1] = select(2, entry.path:gsub("/", "")) < (depth or math.huge) and entry or nil
  end
  return node.type == "directory" and { entries = entries }
end

---@param args table
---@param task AnsibleTask
---@param path string
---@return boolean
local function contains(args, task, path)
  local text, lines = task:get(facts.files.content(path)) or "", {}
  for line in text:gsub("\r\n?", "\n"):gmatch("[^\n]*\n?") do
    lines[#lines + 1] = line ~= "" and line or nil
  end
  local given = { pattern = args.contains, texts = ansible.list(args.read_whole_file and { text } or lines) }
  given.test = args.read_whole_file and "search" or "match"
  return utf8.len(text) ~= nil and task:jinja("texts | select(test, pattern) | list | length > 0", given)
end

---@param args table
---@param task AnsibleTask
---@param path string
---@param entry table
---@param now integer?
---@return boolean
local function is_wanted(args, task, path, entry, now)
  if args.file_type ~= "any" and entry.type ~= args.file_type then
    return false
  elseif args.age and not is_within(math.max(now - entry[args.age_stamp], 0), args.age) then
    return false
  elseif entry.type == "file" and args.size and is_unknown(entry.size) then
    values.known(values.unknown(task.frame.source))
  end
  return entry.type ~= "file"
    or is_within(entry.size, args.size)
      and (args.file_type ~= "file" or not args.contains or contains(args, task, path))
end

---@param args table
---@param task AnsibleTask
---@param path string
---@param entry table
---@return table
local function describe(args, task, path, entry)
  local fields, unsure = stat.fields(path, entry), not entry.ctime and values.unknown(task.frame.source) or nil
  for _, name in ipairs { "atime", "ctime", "inode", "dev", "pw_name", "gr_name" } do
    fields[name] = fields[name] or unsure or ""
  end
  if args.get_checksum and entry.type == "file" then
    local status = stat.try(task, facts.files.status(path, false, args.checksum_algorithm))
    fields.checksum = status and status.checksum
      or stat.planned_checksum(task, path, entry, args.checksum_algorithm)
      or unsure
  end
  return fields
end

return ansible.module {
  summary = "List the files below some folders.",
  differences = {
    "The files of each of `paths` are in the order of their names, and not in that of the disk.",
    "`skipped_paths` does not list the folders that may not be entered, and `examined` counts nothing below `depth`.",
  },
  args = {
    paths = { "list", required = true, aliases = { "name", "path" } },
    patterns = { "list", default = {}, aliases = { "pattern" } },
    excludes = { "list", default = {}, aliases = { "exclude" } },
    use_regex = { "bool", default = false },
    file_type = { "str", default = "file", choices = { "any", "directory", "file", "link" } },
    recurse = { "bool", default = false },
    depth = { "int" },
    follow = { "bool", default = false },
    hidden = { "bool", default = false },
    contains = { "str" },
    read_whole_file = { "bool", default = false },
    age = { "str" },
    age_stamp = { "str", default = "mtime", choices = { "atime", "ctime", "mtime" } },
    size = { "str" },
    get_checksum = { "bool", default = false },
    checksum_algorithm = stat.checksum_algorithm,
  },
  reads_only = true,
  run = function(args, task)
    for name, units in pairs { age = SECONDS, size = BYTES } do
      args[name] = amount(task, name, args[name], units)
    end
    local found, skipped, examined = {}, {}, 0
    for _, written in ipairs(args.paths) do
      local folder = host_paths.expand(task, written)
      local listing, names = folder ~= "" and list(args, task, folder), {}
      local entries = listing and listing.entries or {}
      skipped[folder] = not listing and ("'%s' is not a directory"):format(folder) or nil
      for index, entry in ipairs(entries) do
        names[index] = entry.path:match("[^/]*$")
      end
      local chosen = args.patterns[1] and matching(args, task, names, args.patterns)
      local excluded = matching(args, task, names, args.excludes)
      for index, entry in ipairs(entries) do
        local name, path = names[index], paths.join(folder, entry.path)
        local is_named = (not chosen or chosen[name]) and not excluded[name] and (args.hidden or not name:find("^%."))
        if is_named and is_wanted(args, task, path, entry, listing and listing.now or nil) then
          found[#found + 1] = describe(args, task, path, entry)
        end
      end
      examined = examined + #entries
    end
    local msg = next(skipped) and "Not all paths examined, check warnings for details" or "All paths examined"
    return { files = ansible.list(found), matched = #found, examined = examined, skipped_paths = skipped, msg = msg }
  end,
}
