-- Keeps an edited file in one encoding.
local encoding = {}

-- How files start in which a line is no run of bytes up to a newline. Each is a Lua pattern.
local UNEDITABLE = {
  { "UTF-32", "iconv", "^\xFF\xFE\0\0", "^\0\0\xFE\xFF", "^[^\0]\0\0\0[^\0]\0\0\0", "^\0\0\0[^\0]\0\0\0[^\0]" },
  { "UTF-16", "iconv", "^\xFF\xFE", "^\xFE\xFF", "^[^\0]\0[^\0]\0", "^\0[^\0]\0[^\0]" },
  { "compressed", "the tool that packed it", "^\x1F\x8B", "^\xFD7zXZ\0", "^%(\xB5/\xFD", "^BZh%d1AY&SY" },
  { "text whose lines end in CR alone", "tr", "^[^\r\n]*\r[^\n]+$" },
}

--- Refuses a file that an edit by lines would spoil.
---@param path string
---@param bytes string
function encoding.check(path, bytes)
  for _, kind in ipairs(UNEDITABLE) do
    for index = 3, #kind do
      if bytes:find(kind[index]) then
        local advice = "convert it with %s first, or write all of it with files.put"
        refuse(("%s is %s, which cannot be edited; " .. advice):format(path, kind[1], kind[2]))
      end
    end
  end
end

--- How many of the text's runs of bytes beyond ASCII are UTF-8, and how many are not.
---@param text string
---@return integer valid
---@return integer others
local function count_runs(text)
  local valid, others = 0, 0
  for run in text:gmatch("[\x80-\xFF]+") do
    if utf8.len(run) then
      valid = valid + 1
    else
      others = others + 1
    end
  end
  return valid, others
end

--- What `transform` makes of a file's text, unless that would mix two encodings.
---@param path string
---@param bytes string
---@param transform fun(text: string): string
---@return string
function encoding.keep(path, bytes, transform)
  encoding.check(path, bytes)
  -- A byte order mark is no part of the first line, and must stay ahead of it.
  local mark = bytes:match("^\xEF\xBB\xBF") or ""
  local new = mark .. transform(mark == "" and bytes or bytes:sub(#mark + 1))
  if new ~= bytes and not utf8.len(new) and count_runs(new) > 0 then
    local valid, others = count_runs(bytes)
    if valid == 0 and others > 0 then
      local advice = [[convert the file with iconv, or write its own bytes, such as "\xE9"]]
      refuse(("%s is not UTF-8, and the new text is; %s"):format(path, advice))
    elseif valid > 0 and others == 0 then
      refuse(path .. " is UTF-8, and the new text is not; convert that text to UTF-8")
    end
  end
  return new
end

return encoding
