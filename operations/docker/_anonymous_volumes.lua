-- A new container gets new, empty anonymous volumes. A database's image keeps its data in one, so they are handed on.

---@param path string
---@return string
local function trimmed(path)
  return (path:gsub("(.)/+$", "%1"))
end

---@param words string[]
---@param path string
---@return boolean
local function mentions(words, path)
  for found in table.concat(words, " "):gmatch("[^%s:,=]+") do
    if trimmed(found) == path then
      return true
    end
  end
  return false
end

--- The settings, with each of the old container's anonymous volumes wherever they mount nothing else.
---@param wanted table
---@param old table<string, string> The volumes' names, by path.
---@return table
return function(wanted, old)
  local left, volumes, mounts = merge(old), {}, {}
  for index, volume in ipairs(wanted.volumes or {}) do
    local path = trimmed(volume:match("^[^:]*:(/[^:]*)") or volume:match("^[^:]*"))
    local is_anonymous = not volume:find(":/", 1, true)
    volumes[index], left[path] = is_anonymous and left[path] and left[path] .. ":" .. volume or volume, nil
  end
  for index, mount in ipairs(wanted.mounts or {}) do
    local target = regex.match("(?:^|,)(?:target|dst|destination)=([^,]*)", mount)
    local path = trimmed(target and target[1] or "")
    local is_anonymous = not regex.test("(^|,)(source=|src=|type=(bind|tmpfs))", mount)
    mounts[index], left[path] = is_anonymous and left[path] and mount .. ",source=" .. left[path] or mount, nil
  end
  for path, name in pairs(left) do
    volumes[#volumes + 1] = not mentions(wanted.extra_args or {}, path) and name .. ":" .. path or nil
  end
  local settings = merge(wanted)
  settings.volumes, settings.mounts = volumes, mounts
  return settings
end
