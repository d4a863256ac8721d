-- Whether sshd could use a line of `authorized_keys`. It passes over one that it cannot, without a word.

--- The size of each field that follows the type's name in a key; 0 is any size.
local FIELDS = {
  ["ssh-ed25519"] = { 32 },
  ["ssh-rsa"] = { 0, 0 },
  ["ssh-dss"] = { 0, 0, 0, 0 },
  ["ecdsa-sha2-nistp256"] = { 8, 65 },
  ["ecdsa-sha2-nistp384"] = { 8, 97 },
  ["ecdsa-sha2-nistp521"] = { 8, 133 },
  ["sk-ssh-ed25519@openssh.com"] = { 32, 0 },
  ["sk-ecdsa-sha2-nistp256@openssh.com"] = { 8, 65, 0 },
}

local FLAG = "restrict|cert-authority|(?:no-)?(?:(?:port|agent|x11)-forwarding|(?:touch|verify)-required|pty|user-rc)"
local VALUED = "command|principals|from|expiry-time|environment|permitopen|permitlisten|tunnel"
local OPTION = ([[(?i)^(?:%s|(%s)="(?:\\"|[^"])*")(?:,|$)]]):format(FLAG, VALUED)
local ONLY_ONCE = { command = true, principals = true, from = true }

--- A key's fields, each of which follows its length; or nil if it is cut short.
---@param bytes string
---@return string[]?
local function split(bytes)
  local fields, at = {}, 1
  while at <= #bytes do
    local size = at + 3 <= #bytes and string.unpack(">I4", bytes, at)
    if not size or at + 3 + size > #bytes then
      return nil
    end
    fields[#fields + 1], at = bytes:sub(at + 4, at + 3 + size), at + 4 + size
  end
  return fields
end

---@param key string Its type and its text.
---@return string?
local function key_fault(key)
  local kind, text = key:match("^(%S+) (%S+)$")
  kind = kind:gsub("^rsa%-sha2%-%d+$", "ssh-rsa")
  if kind:find("-cert-v", 1, true) then
    return "is a certificate; give its authority's key, with the option cert-authority"
  end
  local fields, sizes = split(#text % 4 == 0 and base64.decode(text) or "") or {}, FIELDS[kind]
  local is_whole = fields[1] == kind and #fields > 1 and (not sizes or #fields == #sizes + 1)
  for index, size in ipairs(is_whole and sizes or {}) do
    is_whole = is_whole and (size == 0 or #fields[index + 1] == size)
  end
  return not is_whole and ("is no whole %s key; a mail may have cut or wrapped it, so copy it again"):format(kind)
    or nil
end

---@param options string
---@return string?
local function options_fault(options)
  local met = {}
  while options ~= "" do
    local found = regex.match(OPTION, options)
    local name = found and found[1] and found[1]:lower() or ""
    if not found then
      return ("has %q where sshd(8) wants an option, with any value in double quotes"):format(options:match("^[^,]*"))
    elseif ONLY_ONCE[name] and met[name] then
      return ("has the option %s twice"):format(name)
    end
    met[name], options = true, options:sub(#found[0] + 1)
  end
end

--- What is wrong with the line, as the end of a sentence.
---@param entry Key
---@return string?
return function(entry)
  return key_fault(entry.key) or options_fault(entry.options)
end
