-- `io`, for reading only. Paths start at the script's folder, and a file is read once in a run.
local native = ...
local READ_ONLY = "`io` only reads; to write a file on the host, use `files.put { content = ..., dest = ... }`"

---@class (private) ReadOnlyFile
---@field text string?
---@field offset integer
local File = { __name = "file" }
File.__index = File

---@param file ReadOnlyFile
---@return string
local function text_of(file)
  if getmetatable(file) ~= File then
    error("call a file's methods with a colon, as in `file:read()`", 0)
  end
  return file.text or error("attempt to use a closed file", 0)
end

---@param file ReadOnlyFile
---@param format string|integer
---@return string|number|nil
local function read_one(file, format)
  local text, first = text_of(file), file.offset + 1
  local kind = type(format) == "string" and format:match("^%*?(.)")
  local last
  if math.type(format) == "integer" then
    last = math.min(file.offset + format, #text)
  elseif kind == "a" then
    last = #text
  elseif kind == "l" or kind == "L" then
    last = text:find("\n", first, true) or #text
  elseif kind == "n" then
    last = select(2, text:find("^%s*[%w.+-]*", first)) or #text
  else
    error('a format for `read` is "a", "l", "L", "n" or a count of bytes', 0)
  end
  if first > #text and kind ~= "a" then
    return nil
  end
  file.offset = math.max(last, file.offset)
  local piece = text:sub(first, last)
  if kind == "n" then
    return tonumber(piece)
  end
  return kind == "l" and piece:sub(-1) == "\n" and piece:sub(1, -2) or piece
end

---@param ... string|integer
---@return any ...
function File:read(...)
  local formats, pieces = select("#", ...) == 0 and { "l" } or { ... }, {}
  for place, format in ipairs(formats) do
    pieces[place] = read_one(self, format)
    if pieces[place] == nil then
      return table.unpack(pieces, 1, place)
    end
  end
  return table.unpack(pieces)
end

---@param ... string|integer
---@return function
function File:lines(...)
  local formats = { ... }
  return function()
    return File.read(self, table.unpack(formats))
  end
end

---@param whence "set"|"cur"|"end"|nil
---@param offset integer?
---@return integer?, string?
function File:seek(whence, offset)
  local base = ({ set = 0, cur = self.offset, ["end"] = #text_of(self) })[whence or "cur"]
  if not base or base + (offset or 0) < 0 then
    return nil, "invalid argument"
  end
  self.offset = base + (offset or 0)
  return self.offset
end

---@return boolean
function File:close()
  self.text = nil
  return true
end
File.__close = File.close

function File.write()
  error(READ_ONLY, 2)
end

local library = { close = File.close, output = File.write, tmpfile = File.write }

---@param path string
---@param mode "r"|"rb"|nil
---@return ReadOnlyFile?, string?
function library.open(path, mode)
  if mode ~= nil and mode ~= "r" and mode ~= "rb" then
    error(READ_ONLY, 2)
  end
  local text, problem = native.read_file(path)
  if not text then
    return nil, problem
  end
  return setmetatable({ text = text, offset = 0 }, File), nil
end

---@param path string
---@param ... string|integer
---@return function
function library.lines(path, ...)
  local file, problem = library.open(path)
  return (file or error(problem, 2)):lines(...)
end

---@param file any
---@return "file"|"closed file"|nil
function library.type(file)
  return getmetatable(file) == File and (file.text and "file" or "closed file") or nil
end

for name, advice in pairs {
  popen = 'use `controller.output { "git", "rev-parse", "HEAD" }`, which runs once for all hosts',
  read = "pass values with `--data KEY=VALUE`",
  input = "use `io.open(path)`",
  write = "to show a message, use `print` or `warn`",
} do
  library[name] = function()
    error("`io." .. name .. "` is not available; " .. advice, 2)
  end
end

return library
