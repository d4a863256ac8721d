-- The part of an archive that `include` and `exclude` choose.
local exclusion = require "operations.files._exclude"

local selection = {}

--- A test for a layout's entries, in order. A pattern may also have the folders that are stripped, as in Ansible.
---@param patterns (string|number)[]?
---@param layout Layout
---@return fun(entry: ArchiveEntry): boolean
local function matcher(patterns, layout)
  local by_path, by_name = exclusion { exclude = patterns }, exclusion { exclude = patterns }
  return function(entry)
    local is_named = layout.stripped ~= ""
      and by_name { path = layout.stripped .. "/" .. entry.path, type = entry.type }
    return by_path(entry) or is_named
  end
end

--- The paths that are chosen, with the folders that lead to them.
---@param layout Layout
---@param args table
---@return table<string, true>
local function chosen(layout, args)
  local included, kept, is_excluded = {}, {}, matcher(args.exclude, layout)
  for _, pattern in ipairs(args.include or {}) do
    local matches, is_found = matcher({ pattern }, layout), false
    for _, entry in ipairs(layout) do
      if matches(entry) then
        included[entry], is_found = true, true
      end
    end
    if not is_found then
      refuse(("%s is not unpacked: nothing in it matches %s of `include`"):format(args.src, pattern))
    end
  end
  for _, entry in ipairs(layout) do
    local path = not is_excluded(entry) and (included[entry] or not args.include) and entry.path or nil
    while path and not kept[path] do
      kept[path], path = true, path:match("^(.*)/")
    end
  end
  return kept
end

--- Where the chosen files lie among the bytes of all files: in turn, how many to skip and how many to keep.
---@param archive Archive
---@param is_kept table<string, boolean> By name in the archive.
---@return string
local function byte_runs(archive, is_kept)
  local runs = { 0 }
  for _, entry in ipairs(archive.entries) do
    if entry.type == "file" and entry.size > 0 then
      if (#runs % 2 == 0) ~= (is_kept[entry.name] == true) then
        runs[#runs + 1] = 0
      end
      runs[#runs] = runs[#runs] + entry.size
    end
  end
  runs[#runs + 1] = #runs % 2 == 1 and 0 or nil
  return table.concat(runs, " ")
end

--- Refuses a pattern that is none, and a list that would choose nothing.
---@param args table
function selection.check(args)
  exclusion { exclude = args.include, exclude_dir = args.exclude }
  if args.include and not args.include[1] then
    refuse("`include` is an empty list; leave it out to unpack all")
  end
end

--- The layout with only what is chosen.
---@param layout Layout
---@param archive Archive
---@param args table
---@return Layout
function selection.of(layout, archive, args)
  if not args.include and not args.exclude then
    return layout
  end
  local kept, part = chosen(layout, args), { stripped = layout.stripped, has_top = layout.has_top, dropped = {} }
  -- Where a file is left out, the first of its hard links that is not takes its place.
  local heirs = {}
  for _, entry in ipairs(layout) do
    if not kept[entry.path] then
      local parent = entry.path:match("^(.*)/")
      part.dropped[#part.dropped + 1] = (not parent or kept[parent]) and entry.path or nil
    elseif entry.type == "hard link" and not kept[entry.target] and not heirs[entry.target] then
      heirs[entry.target], part[#part + 1] = entry.path, { path = entry.path, type = "file", mode = entry.mode }
    else
      part[#part + 1] = entry.type == "hard link" and merge(entry, { target = heirs[entry.target] }) or entry
    end
  end
  local files, is_kept = {}, {}
  for _, entry in ipairs(layout) do
    local path = entry.type == "file" and (kept[entry.path] and entry.path or heirs[entry.path])
    if path then
      files[#files + 1], is_kept[entry.name] = path .. "\n", true
    end
  end
  part.files, part.runs = table.concat(files), part.dropped[1] and byte_runs(archive, is_kept)
  return part
end

return selection
