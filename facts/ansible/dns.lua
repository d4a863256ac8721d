local ordered = require "facts.ansible._ordered"

--- The map's entry, which is `empty` at first, and keeps the place at which it was first asked for.
---@param map table
---@param key string
---@param empty any
---@return any
local function entry(map, key, empty)
  if map[key] == nil then
    map[key] = empty
    table.insert(map._keys, key)
  end
  return map[key]
end

---@param dns table
---@param keyword string
---@param words string[]
local function add_line(dns, keyword, words)
  if keyword == "nameserver" then
    local servers = entry(dns, "nameservers", json.list {})
    table.move(words, 1, #words, #servers + 1, servers)
  elseif keyword == "search" or keyword == "sortlist" or keyword == "domain" and words[1] then
    entry(dns, keyword, true)
    dns[keyword] = keyword == "domain" and words[1] or words
  elseif keyword == "options" then
    entry(dns, keyword, true)
    dns.options = ordered("", {})
    for _, word in ipairs(words) do
      local name, value = word:match("^([^:]*):(.*)")
      entry(dns.options, name or word, true)
      dns.options[name or word] = value or true
    end
  end
end

return fact {
  summary = "Ansible's `dns`, from `/etc/resolv.conf`.",
  from = function()
    return fs.lookup("/etc/resolv.conf", { follow = true, detail = "content" })
  end,
  parse = function(file)
    local dns = ordered("", {})
    for line in (file.content or ""):gmatch("[^\n]+") do
      local words = json.list {}
      for word in line:gmatch("%S+") do
        words[#words + 1] = word
      end
      add_line(dns, table.remove(words, 1), words)
    end
    return { dns = dns }
  end,
}
