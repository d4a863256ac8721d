-- Where an archive's entries go. One that could reach outside its folder refuses the whole archive.

---@class Layout
---@field [integer] ArchiveEntry With their `path`, each folder before what it holds.
---@field stripped string The folders that `strip_components` takes off.
---@field has_top boolean? An entry such as `./`, or one that is stripped whole, stands for the folder itself.
---@field files string The paths of the files, in the archive's order, each on a line.
---@field dropped string[]? The topmost paths that `include` or `exclude` leaves out.
---@field runs string? Then which bytes of the archive's files are those of `files`, as `facts.files.archive` takes it.

local layouts = {}

--- Whether macOS added this entry beside the folders that are stripped, to hold their icons and attributes.
---@param name string
---@param strip integer
---@return boolean
local function is_mac_litter(name, strip)
  local depth = 0
  for part in name:gmatch("[^/]+") do
    depth = depth + 1
    if depth <= strip and (part == "__MACOSX" or part == ".DS_Store" or part:find("^%._")) then
      return true
    end
  end
  return false
end

--- The folder that is unpacked, if the archive has files of macOS outside it, which are then left out.
---@param archive Archive
---@param strip integer
---@return string?
function layouts.wanted_folder(archive, strip)
  local folder, has_litter = nil, false
  for _, entry in ipairs(strip > 0 and archive.entries or {}) do
    if is_mac_litter(entry.name, strip) then
      has_litter = true
    else
      folder = folder or entry.name:match("^(" .. ("[^/]+/+"):rep(math.min(strip, #entry.name)) .. ")[^/]")
    end
  end
  return has_litter and folder and (folder:gsub("/+$", "")) or nil
end

--- The parts of a name, without those that are stripped, and those.
---@param name string
---@param strip integer
---@param reject fun(why: string)
---@return string[]
---@return string
local function split(name, strip, reject)
  local kept, stripped = {}, {}
  if name:find("^/") or ("/" .. name .. "/"):find("/../", 1, true) then
    reject(("the entry %s leads out of its folder"):format(name))
  elseif name:find("\n") then
    reject("the name of an entry holds a line break")
  end
  for part in name:gmatch("[^/]+") do
    if #stripped < strip then
      stripped[#stripped + 1] = part
    elseif part ~= "." then
      kept[#kept + 1] = part
    end
  end
  return kept, table.concat(stripped, "/")
end

--- Adds an entry, after any of its folders that the archive leaves out.
---@param layout Layout
---@param by_path table<string, ArchiveEntry>
---@param parts string[]
---@param entry ArchiveEntry
---@param reject fun(why: string)
local function add(layout, by_path, parts, entry, reject)
  for depth = 1, #parts do
    local path = table.concat(parts, "/", 1, depth)
    local new, old = depth == #parts and entry or { type = "directory" }, by_path[path]
    if not old then
      by_path[path] = { path = path, name = new.name, type = new.type, mode = new.mode, target = new.target }
      by_path[path].user, by_path[path].group = new.user, new.group
      layout[#layout + 1] = by_path[path]
    elseif old.type ~= "directory" and depth < #parts then
      reject(
        ("the entry %s is below %s, a link or file, and so may lead out of its folder"):format(entry.name, old.name)
      )
    elseif old.type ~= "directory" or new.type ~= "directory" then
      reject(("it holds %s twice"):format(path))
    else
      old.mode = new.mode or old.mode
    end
  end
end

---@param archive Archive
---@param strip integer
---@param label string
---@return Layout
function layouts.of(archive, strip, label)
  ---@param why string
  local function reject(why)
    refuse(("%s is not unpacked: %s"):format(label, why))
  end
  local layout, by_path, files, root = {}, {}, {}, nil
  ---@param listed ArchiveEntry
  ---@param parts string[]
  ---@param stripped string
  local function place(listed, parts, stripped)
    local entry = { name = listed.name, type = listed.type, mode = listed.mode, target = listed.target }
    entry.user, entry.group = listed.user, listed.group
    layout.has_top = layout.has_top or #parts == 0
    if entry.type == "special file" then
      reject(("the entry %s is a device, pipe or socket"):format(entry.name))
    elseif entry.type == "hard link" then
      entry.target = table.concat(split(entry.target, strip, reject), "/")
      if (by_path[entry.target] or {}).type ~= "file" then
        reject(("the entry %s is a hard link to no earlier file, and may lead out of its folder"):format(entry.name))
      end
    end
    root = root or #parts > 0 and stripped or nil
    if (#parts > 0 and stripped ~= root) or (#parts == 0 and entry.type ~= "directory") then
      reject(("`strip_components` needs all in one folder, and %s is not"):format(entry.name))
    elseif entry.type ~= "hard link" or entry.target ~= table.concat(parts, "/") then
      add(layout, by_path, parts, entry, reject)
      files[#files + 1] = entry.type == "file" and table.concat(parts, "/") .. "\n" or nil
    end
  end
  for _, listed in ipairs(archive.entries) do
    local parts, stripped = split(listed.name, strip, reject)
    if (listed.type ~= "file" and listed.type ~= "directory") or not is_mac_litter(listed.name, strip) then
      place(listed, parts, stripped)
    end
  end
  if archive.escapes or archive.problem then
    reject(
      archive.escapes and ("an entry leads out of its folder (%s)"):format(archive.escapes) or archive.problem or ""
    )
  end
  layout.stripped, layout.files = root or "", table.concat(files)
  return layout
end

return layouts
