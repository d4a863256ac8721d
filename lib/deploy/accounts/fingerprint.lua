--- A key's fingerprint, as `ssh-keygen -l` prints it.
---@param entry Key
---@return string
return function(entry)
  local digest = hash.sha256(base64.decode(entry.key:match("%S+$")) or entry.key):gsub("%x%x", function(digits)
    return string.char(tonumber(digits, 16))
  end)
  return "SHA256:" .. base64.encode(digest):gsub("=+$", "")
end
