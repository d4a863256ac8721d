-- The names in a zip's central directory, for an unzip that lists every byte outside ASCII as a question mark.

local END_MARK, END_SIZE, ENTRY_SIZE = "PK\5\6", 22, 46

---@param dump string The end of the archive, in hexadecimal.
---@return string[] names Fewer than the archive has, if the dump is damaged or too short.
return function(dump)
  local bytes = dump:gsub("%s", ""):gsub("..", function(pair)
    return string.char(tonumber(pair, 16) or 0)
  end)
  local ending, names = bytes:match(".*()" .. END_MARK), {}
  if not ending or ending + END_SIZE - 1 > #bytes then
    return names
  end
  local at = ending - string.unpack("<I4", bytes, ending + 12)
  while at >= 1 and at + ENTRY_SIZE <= ending and bytes:sub(at, at + 3) == "PK\1\2" do
    local name, extra, comment = string.unpack("<I2I2I2", bytes, at + 28)
    names[#names + 1] = bytes:sub(at + ENTRY_SIZE, at + ENTRY_SIZE + name - 1)
    at = at + ENTRY_SIZE + name + extra + comment
  end
  return names
end
