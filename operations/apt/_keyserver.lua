--- The URL at which a key server has a key.
---@param keyserver string Such as `hkps://keyserver.ubuntu.com`.
---@param id string
---@return string
return function(keyserver, id)
  local scheme, server = keyserver:match("^(%a+)://([^/]+)")
  server = server or keyserver
  local port = (scheme or "hkp") == "hkp" and not server:find(":%d+$") and ":11371" or ""
  local base = ((scheme or ""):find("s$") and "https://" or "http://") .. server .. port
  return base .. "/pks/lookup?op=get&options=mr&search=0x" .. id
end
