-- The files that say where packages come from, which others write too.
local source_list = {}

--- The facts for `source_list.files`.
---@param places string[] Files and folders, in the order in which the manager reads them.
---@param seen table
---@return table
function source_list.observe(places, seen)
  local observed = { places = {}, linked = seen.places and {} }
  for position, place in ipairs(places) do
    observed.places[position] = fs.lookup(place, { follow = true, detail = "content", tree = true })
    for _, entry in ipairs(seen.places and seen.places[position].entries or {}) do
      local path = place .. "/" .. entry.path
      observed.linked[path] = entry.type == "link" and fs.lookup(path, { follow = true, detail = "content" }) or nil
    end
  end
  return observed
end

---@class SourceFile
---@field path string
---@field text string
---@field is_removable boolean It is a plain file in a folder.

--- The files that the manager reads, in its order.
---@param places string[]
---@param seen table
---@param names string A regex for the names that count in a folder.
---@return SourceFile[]
function source_list.files(places, seen, names)
  local files = {}
  for position, place in ipairs(places) do
    local node = seen.places[position]
    files[#files + 1] = node.content and { path = place, text = node.content, is_removable = false } or nil
    for _, entry in ipairs(node.entries or {}) do
      local path = place .. "/" .. entry.path
      local text = regex.test(names, entry.path) and (seen.linked[path] or entry).content
      files[#files + 1] = text and { path = path, text = text, is_removable = entry.type == "file" } or nil
    end
  end
  return files
end

--- A new file, and the folders above it. All may read it, unless it has a secret.
---@param path string
---@param text string
---@param node Node Its lookup.
---@param access table
---@return Change
local function create(path, text, node, access)
  local actions = {}
  for position, parent in ipairs(node.missing_parents or {}) do
    actions[position] = fs.directory { path = parent, mode = "755" }
  end
  local mode = access.mode or access.protect_secrets ~= false and fs.content(text).private and "600" or "644"
  actions[#actions + 1] = fs.write { path = path, content = text, mode = mode }
  return change.create { target = path, run = actions }
end

--- The changes after which the files hold `texts`. One that is left empty is removed.
---@param files SourceFile[]
---@param texts table<string, string> By path, for those that differ.
---@param new Node? The lookup of the one that may not exist yet.
---@param advice string? For a script in which a later line makes these changes necessary again.
---@param access table? `mode` in octal for those that are written, and `protect_secrets`.
---@return Change[]
function source_list.changes(files, texts, new, advice, access)
  access = access or {}
  local changes, existing = {}, {}
  for _, file in ipairs(files) do
    existing[file.path] = file
  end
  for path, text in pairs(texts) do
    if not existing[path] then
      changes[#changes + 1] = create(path, text, assert(new), access)
    elseif text == "" and existing[path].is_removable then
      changes[#changes + 1] = change.delete { target = path, run = fs.remove { path = path }, if_undone = advice }
    else
      local write = fs.write { path = path, content = text, mode = access.mode }
      changes[#changes + 1] = change.update { target = path, run = write, if_undone = advice }
    end
  end
  return changes
end

return source_list
