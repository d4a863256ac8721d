-- Finds the lines that a user's regex means.
local patterns = {}

---@class Span
---@field first integer
---@field last integer

--- Whether the regex asks for a line break. `\s` and `[^x]` can take one, but are seldom meant to.
---@param pattern string
---@return boolean
function patterns.has_break(pattern)
  local plain = regex.replace([=[\\\\|\\\[|\[\^\]?(?:\\.|[^\]\\])*\]]=], pattern, "")
  return regex.test([=[\n|\\n|\\x0[aA]|\(\?[a-zA-Z]*s[a-zA-Z]*[:)]|\[\\s\\S\]|\[\\S\\s\]]=], plain)
end

--- For `edit.split`: the lines with these words, and those that the regexes among the further arguments find.
--- Nil if one of those may span lines.
---@param words string[]
---@param ... any
---@return WantedLines?
function patterns.wanted(words, ...)
  local regexes = {}
  for index = 1, select("#", ...) do
    local pattern = select(index, ...)
    if type(pattern) == "string" and patterns.has_break(pattern) then
      return nil
    end
    regexes[#regexes + 1] = type(pattern) == "string" and pattern or nil
  end
  return { words = words, patterns = regexes }
end

---@param text string
---@return integer
local function count_breaks(text)
  return select(2, text:gsub("\n", ""))
end

--- Each line that matches. With none, a regex that asks for a line break is looked for across lines.
---@param lines Lines
---@param pattern string
---@return Span[]
function patterns.find(lines, pattern)
  local spans = {}
  for index, line in ipairs(lines) do
    spans[#spans + 1] = regex.test(pattern, line) and { first = index, last = index } or nil
  end
  if spans[1] or not lines[1] or not patterns.has_break(pattern) then
    return spans
  end
  local ending = pattern:find("\\r") and lines.newline or "\n"
  local text, whole, at = table.concat(lines, ending) .. ending, "(?m)" .. pattern, 1
  local gaps = regex.split(whole, text)
  for index, found in ipairs(regex.find_all(whole, text)) do
    at = at + count_breaks(gaps[index])
    -- A break at either end of the match only says where a line starts or ends.
    local first = at + (found[0]:find("^\r?\n.") and 1 or 0)
    spans[#spans + 1] = at <= #lines and { first = first, last = at + count_breaks(found[0]:sub(1, -2)) } or nil
    at = at + count_breaks(found[0])
  end
  return spans
end

--- Where new lines go: before the first match of `before` or after the last of `after`. Nil if neither is found.
--- "BOF" and "EOF" are Ansible's names for the top and the end.
---@param lines Lines
---@param before string?
---@param after string?
---@return integer?
function patterns.position(lines, before, after)
  if before == "BOF" or after == "BOF" then
    return 1
  elseif after == "EOF" or not (before or after) then
    return nil
  end
  local spans = patterns.find(lines, before or after --[[@as string]])
  return spans[1] and (before and spans[1].first or spans[#spans].last + 1)
end

--- What sed and grep make of a pattern without `-E`, as a regex of ours. Nil if it is none.
---@param pattern string
---@return string?
function patterns.from_sed(pattern)
  local ours = regex.replace([=[\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\.|[(){}+?|]|\$\w]=], pattern, function(found)
    local token = found[0]
    return token:match("^\\([(){}+?|])$") or token:find("^[(){}+?|$]") and "\\" .. token or token
  end)
  return pcall(regex.test, ours, "") and ours or nil
end

return patterns
