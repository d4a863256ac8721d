-- Which paths of a tree `exclude` and `exclude_dir` leave alone.

---@param patterns (string|number)[]
---@param folders_only boolean
---@param globs table[]
local function add(patterns, folders_only, globs)
  for _, pattern in ipairs(patterns) do
    local text, slashes = tostring(pattern):gsub("/+$", "")
    local glob = text:find("/") and text:gsub("^%.?/", ""):gsub("^%*/", "**/") or "**/" .. text
    controller.glob_match(glob, "x")
    globs[#globs + 1] = { glob = glob, folders_only = folders_only or slashes > 0 }
  end
end

--- A test for the entries of one tree, which must be asked about a folder before what it holds.
---@param args table
---@return fun(entry: { path: string, type: string }): boolean
return function(args)
  local globs, excluded = {}, {}
  add(args.exclude or {}, false, globs)
  add(args.exclude_dir or {}, true, globs)
  return function(entry)
    local found = globs[1] ~= nil and excluded[entry.path:match("^(.*)/") or ""] == true
    for _, rule in ipairs(globs) do
      found = found
        or (entry.type == "directory" or not rule.folders_only) and controller.glob_match(rule.glob, entry.path)
    end
    excluded[entry.path] = found or nil
    return found
  end
end
