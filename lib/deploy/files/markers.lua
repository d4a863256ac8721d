-- The marker lines around a block.
local edit = require "deploy.files.edit"

local markers = {}

--- An editor may have indented a marker, or trimmed it.
---@param line string
---@return string
local function trimmed(line)
  return line:match("%S.*%S") or line:match("%S") or ""
end

--- The lines of the block that `files.block` is asked for, markers included.
---@param args table
---@return string[]
function markers.block(args)
  local first = args.marker:gsub("{mark}", { ["{mark}"] = args.begin })
  local last = args.marker:gsub("{mark}", { ["{mark}"] = args["end"] })
  if
    trimmed(first) == trimmed(last)
    or trimmed(first) == ""
    or trimmed(last) == ""
    or (first .. last):find("[\r\n]")
  then
    refuse("`marker` must be one line with {mark} in it, so that the first marker differs from the last")
  end
  local content = args.content or ""
  local text = type(content) == "table" and table.concat(content, "\n") .. (#content > 0 and "\n" or "")
    or secret.reveal(content)
  local block = { first }
  for _, line in ipairs(edit.split(text)) do
    if trimmed(line) == trimmed(first) or trimmed(line) == trimmed(last) then
      refuse("`content` holds one of the block's own markers; choose another `marker`")
    end
    block[#block + 1] = line
  end
  block[#block + 1] = last
  return block
end

--- For `edit.split`.
---@param first string
---@param last string
---@param patterns string[]?
---@return WantedLines
function markers.wanted(first, last, patterns)
  return { words = { trimmed(first), trimmed(last) }, between = true, patterns = patterns }
end

--- Every block between these markers. With one that is unpaired, no one can say which lines are whose.
---@param lines Lines
---@param first string
---@param last string
---@param path string
---@return { first: integer, last: integer }[]
function markers.find(lines, first, last, path)
  local spans, open = {}, nil
  ---@param index integer
  local function unpaired(index)
    local problem = "line %d of %s is a marker without its partner; repair or remove that block by hand"
    return refuse(problem:format(edit.number(lines, index), path))
  end
  first, last = trimmed(first), trimmed(last)
  for index, line in ipairs(lines) do
    local bare = trimmed(line)
    if bare == first then
      open = open and unpaired(open) or index
    elseif bare == last then
      spans[#spans + 1], open = { first = open or unpaired(index), last = index }, nil
    end
  end
  return open and unpaired(open) or spans
end

--- Of the lines between a block's markers.
---@param lines string[]
---@param span { first: integer, last: integer }
---@return string
function markers.digest(lines, span)
  return hash.sha256(table.concat(lines, "\n", span.first + 1, span.last - 1))
end

return markers
