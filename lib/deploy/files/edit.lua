-- Operations that own part of a file. The new text is computed here, from the text that was read,
-- and the engine writes it only if the file still holds that.
local encoding = require "deploy.files.encoding"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"

local edit = {}

---@class Lines
---@field [integer] string Each line without its ending.
---@field endings string[] What ended each: "\n", "\r\n" or, for the last, perhaps "".
---@field newline string The ending for new lines.
---@field numbers integer[]? Each one's number in the text, if some are left out.

--- The lines that an edit may be about.
---@class WantedLines
---@field words string[]? Those that hold one of these, in any case.
---@field between boolean? And all from the first of those to the last.
---@field patterns string[]? Those that match one of these regexes.
---@field unlike string[]? Those that fail to match one of these.

--- With `wanted` it gives only those lines, their neighbours, and the first and the last. Each run of others is one
--- empty line whose ending holds them, so the edit must not look for empty lines, and then a large file costs little.
---@param text string
---@param wanted WantedLines?
---@return Lines
function edit.split(text, wanted)
  return fs.split_lines(text, wanted)
end

--- The number that a line had in the text.
---@param lines Lines
---@param index integer
---@return integer
function edit.number(lines, index)
  return lines.numbers and lines.numbers[index] or index
end

--- Every line that was not touched comes back byte for byte.
---@param lines Lines
---@return string
function edit.join(lines)
  local parts, endings, first = {}, lines.endings, 1
  -- Lines that end alike are joined at once, so that a large file is not copied line by line.
  for last = 1, #lines do
    if last == #lines or endings[last + 1] ~= endings[last] then
      local between = endings[last] == "" and lines.newline or endings[last]
      parts[#parts + 1] = table.concat(lines, between, first, last)
      parts[#parts + 1] = last < #lines and between or endings[last]
      first = last + 1
    end
  end
  return table.concat(parts)
end

---@param lines Lines
---@param index integer
---@param line string
function edit.insert(lines, index, line)
  table.insert(lines, index, line)
  table.insert(lines.endings, index, lines.newline)
end

---@param lines Lines
---@param index integer
function edit.remove(lines, index)
  table.remove(lines, index)
  table.remove(lines.endings, index)
end

--- Removes every line that `is_unwanted` is true of, in one pass.
---@param lines Lines
---@param is_unwanted fun(line: string, index: integer): any
function edit.remove_all(lines, is_unwanted)
  local endings, kept = lines.endings, 0
  for index = 1, #lines do
    local line, ending = lines[index], endings[index]
    lines[index], endings[index] = nil, nil
    if not is_unwanted(line, index) then
      kept = kept + 1
      lines[kept], endings[kept] = line, ending
    end
  end
end

--- Puts `new` in the place of the lines from `first` to `last`, which may be none.
---@param lines Lines
---@param first integer
---@param last integer
---@param new string[]
function edit.splice(lines, first, last, new)
  local endings, count, growth = lines.endings, #lines, #new - (last - first + 1)
  for _, list in ipairs(growth ~= 0 and { lines, endings } or {}) do
    table.move(list, last + 1, count + math.max(-growth, 0), last + 1 + growth)
  end
  for offset, line in ipairs(new) do
    local index = first + offset - 1
    lines[index], endings[index] = line, index <= last and endings[index] or lines.newline
  end
end

--- The facts for editing the file at `path`.
---@param path string
---@param args table `user`, `group` and `backup`, if they are wanted.
---@param seen table
---@return table
function edit.observe(path, args, seen)
  return paths.observe(path, { user = args.user, group = args.group, backup = args.backup }, seen, "content")
end

--- The change that makes the file hold what `transform` makes of its text, which is "" for a missing file.
---@param path string
---@param args table `user`, `group`, `mode`, `validate`, `create` and `create_remote_dir`.
---@param seen table
---@param transform fun(text: string): string
---@return Change?
---@return string? reason
function edit.plan(path, args, seen, transform)
  local file = seen.at.target
  if file.type and file.type ~= "file" then
    refuse(("%s is a %s, not a file"):format(path, file.type))
  end
  local text = transform(file.content or "")
  if not file.type and text == "" then
    return nil, "the file does not exist"
  elseif not file.type and args.create == false then
    missing(path .. " does not exist, and `create` is false")
  end
  return paths.file(path, seen.at, text ~= file.content and fs.content(text) or nil, args, seen)
end

--- An operation on `path` whose `edit(text, args, seen)` gives the new text. Its `observe` names further facts, and
--- its `if_undone(text, args)` gives that field of the change. Its `owns(text, args, seen)` lists its parts of the
--- file, each with a `label`.
---@param definition table
---@return Operation
function edit.operation(definition)
  local transform, prepare, specs = definition.edit, definition.prepare, definition.args
  local observe, if_undone = definition.observe, definition.if_undone
  for name, spec in pairs(owner.args) do
    specs[name] = specs[name] or spec
  end
  specs.path = specs.path or { "path", required = true, doc = "The file. A symbolic link is followed." }
  local create = { "boolean", default = true, doc = "false makes a missing file an error." }
  specs.create = specs.create == nil and create or specs.create or nil
  specs.validate, specs.backup = paths.validate, paths.backup
  definition.edit, definition.if_undone, definition.exists = nil, nil, nil
  definition.subject = definition.subject or "path"
  definition.prepare = function(args)
    paths.check_validate(args)
    return prepare and prepare(args)
  end
  definition.observe = function(args, seen)
    local observed = edit.observe(args.path, args, seen)
    for key, wanted in pairs(observe and observe(args, seen) or {}) do
      observed[key] = wanted
    end
    return observed
  end
  local owns = definition.owns
  definition.owns = owns
    and function(args, seen)
      local file = seen.at.target
      local parts = owns((file.content or ""):gsub("^\xEF\xBB\xBF", ""), args, seen) or {}
      for _, part in ipairs(parts) do
        part.id, part.label = file.path .. "\0" .. part.id, ("%s in %s"):format(part.label, file.path)
        part.replaces = part.replaces and file.path .. "\0" .. part.replaces
        part.args = merge(part.args or {}, { path = file.path, validate = args.validate })
      end
      return parts[1] and resources.parts(file, parts)
    end
  definition.plan = function(args, seen)
    local old
    local planned, reason = edit.plan(args.path, args, seen, function(bytes)
      return encoding.keep(args.path, bytes, function(text)
        old = text
        return transform(text, args, seen)
      end)
    end)
    if planned and if_undone then
      planned.if_undone = if_undone(old, args)
    end
    return planned, reason
  end
  return operation(definition)
end

return edit
