-- Configuration that a program reads from several files, of which the last has its way.
local config = require "operations.server._config"
local edit = require "deploy.files.edit"

local drop_ins = {}

---@class DropIn
---@field path string
---@field target string The file that it is, or leads to.
---@field content string

--- Adds the facts for `drop_ins.read` to an operation's own.
---@param places string[] Files, and folders of `*.conf` files.
---@param seen table
---@param own table
---@return table
function drop_ins.observe(places, seen, own)
  own.drop_ins = facts.server.config_files(places)
  for path, file in pairs(seen.drop_ins or {}) do
    own["drop-in " .. path] = file.planned and config.look(path) or nil
  end
  return own
end

---@param seen table
---@param path string
---@return DropIn?
local function file_at(seen, path)
  local listed, at = seen.drop_ins[path], seen["drop-in " .. path]
  if at then
    return at.entry.type and { path = path, target = at.target.path, content = at.target.content or "" }
  end
  return { path = path, target = listed.target or path, content = listed.content or "" }
end

--- The files in the order in which they are read.
---@param seen table
---@param order (string|string[])[] A file, or folders whose files are sorted together by name. Of two files with one
--- name, only that of the earlier folder is read.
---@param new string? A file that counts as there, since it may be made.
---@return DropIn[]
function drop_ins.read(seen, order, new)
  local all = {}
  for path in pairs(seen.drop_ins) do
    all[path] = file_at(seen, path)
  end
  if new and not all[new] then
    all[new] = { path = new, target = new, content = "" }
  end
  local files = {}
  for _, part in ipairs(order) do
    local by_name, names = {}, {}
    for _, folder in ipairs(type(part) == "table" and part or {}) do
      for path, file in pairs(all) do
        local parent, name = path:match("^(.*)/([^./][^/]*%.conf)$")
        if parent == folder and not by_name[name] then
          by_name[name], names[#names + 1] = file, name
        end
      end
    end
    table.sort(names)
    for _, name in ipairs(names) do
      files[#files + 1] = by_name[name]
    end
    files[#files + 1] = all[part]
  end
  return files
end

--- The files that are read after the last reading of `target`; nil if it is never read.
---@param files DropIn[]
---@param target string
---@return DropIn[]?
function drop_ins.after(files, target)
  for index = #files, 1, -1 do
    if files[index].target == target or files[index].path == target then
      return table.move(files, index + 1, #files, 1, {})
    end
  end
end

--- The last of the files with a line of which `judge` says true or false, and what it says of the last such line.
---@param files { content: string }[]
---@param judge fun(line: string): boolean?
---@param wanted WantedLines? All that `judge` may know.
---@return DropIn?
---@return boolean?
function drop_ins.last_word(files, judge, wanted)
  local found, verdict
  for _, file in ipairs(files) do
    for _, line in ipairs(edit.split(file.content, wanted)) do
      local right = judge(line)
      if right ~= nil then
        found, verdict = file, right
      end
    end
  end
  return found, verdict
end

return drop_ins
