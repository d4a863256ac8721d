-- Line edits to the system's configuration files, for operations that own one entry in them.
local edit = require "deploy.files.edit"
local encoding = require "deploy.files.encoding"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"

local config = {}

--- The facts for `config.edit`.
---@param path string
---@return table<string, Fact>
function config.look(path)
  return paths.look(path, "content")
end

--- The change that makes of the file what `alter` makes of its lines. A new file is readable by all.
---@param path string
---@param at table The value of `config.look`.
---@param alter fun(lines: Lines)
---@param wanted WantedLines?
---@return Change?
function config.edit(path, at, alter, wanted)
  local args = { mode = not at.target.type and "644" or nil }
  return (
    edit.plan(path, args, { at = at, owner = {} }, function(text)
      encoding.check(path, text)
      local lines = edit.split(text, wanted)
      alter(lines)
      return edit.join(lines)
    end)
  )
end

--- The words of a line, up to its comment.
---@param line string
---@return string[]
function config.words(line)
  local words = {}
  for word in line:match("^[^#]*"):gmatch("%S+") do
    words[#words + 1] = word
  end
  return words
end

--- For files in which the last entry wins. `judge` gives nil for a foreign line, and else whether the entry is right.
--- With no `line`, all own entries go.
---@param lines Lines
---@param line string?
---@param judge fun(line: string): boolean?
function config.set(lines, line, judge)
  for index = #lines, 1, -1 do
    local right = judge(lines[index])
    if right ~= nil and line then
      lines[index] = right and lines[index] or line
      return
    elseif right ~= nil then
      edit.remove(lines, index)
    end
  end
  if line then
    edit.insert(lines, #lines + 1, line)
  end
end

--- For `owns`: the entry that `config.set` keeps. Its `id` tells it from the file's others, whatever its value.
---@param at table The value of `config.look`.
---@param entry { id: string, label: string, line: string }
---@param judge fun(line: string): boolean?
---@param wanted WantedLines All that `judge` may know.
---@return Resource[]
function config.owns(at, entry, judge, wanted)
  local path, exists, text = at.target.path, false, entry.line
  for _, line in ipairs(edit.split(at.target.content or "", wanted)) do
    local right = judge(line)
    if right ~= nil then
      exists, text = true, right and line or entry.line
    end
  end
  local id, label = path .. "\0\0" .. entry.id, ("%s in %s"):format(entry.label, path)
  local args = { path = path, digest = hash.sha256(text) }
  return resources.parts(at.target, { { kind = "files.line", id = id, label = label, exists = exists, args = args } })
end

--- As `config.set`, for files in which the first entry wins, or a second is an error. Only the first stays.
---@param lines Lines
---@param line string?
---@param judge fun(line: string): boolean?
function config.set_only(lines, line, judge)
  local count = 0
  edit.remove_all(lines, function(other)
    local is_own = judge(other) ~= nil
    count = count + (is_own and 1 or 0)
    return is_own and count > 1
  end)
  config.set(lines, line, judge)
end

--- Refuses an argument that would not stay one field of a line.
---@param name string
---@param value string?
function config.check_word(name, value)
  if value and not value:find("^[^%s%c#]+$") then
    refuse(("`%s` must be one word without a #, not %q"):format(name, value))
  end
end

return config
