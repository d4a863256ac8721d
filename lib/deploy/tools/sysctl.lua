-- The spelling of kernel settings.
local sysctl = {}

---@param key string
---@return string
local function swapped(key)
  return (key:gsub("[./]", { ["."] = "/", ["/"] = "." }))
end

--- A key's path below /proc/sys. Where dots separate its parts, a slash stands for a dot, as in `conf.eth0/100`.
---@param key string
---@return string
function sysctl.path(key)
  return key:match("[./]") == "/" and key or swapped(key)
end

--- With dots and with slashes.
---@param key string
---@return string[]
function sysctl.spellings(key)
  return { key, swapped(key) }
end

---@param key string
---@return string
function sysctl.file(key)
  local path = sysctl.path(key)
  if not path:find("^%w+/[%w_.:@/+-]+$") or (path .. "/"):find("/%.*/") then
    refuse(('%q is not the name of a kernel setting, such as "net.ipv4.ip_forward"'):format(key))
  end
  return "/proc/sys/" .. path
end

--- With single spaces between its words.
---@param value string
---@return string
function sysctl.tidy(value)
  return (value:gsub("%s+", " "):gsub("^ ", ""):gsub(" $", ""))
end

--- The kernel reads numbers as C does, and prints them in decimal.
---@param word string
---@return string?
local function decimal(word)
  local number = word:find("^0[xX]%x+$") and #word < 18 and tonumber(word)
    or word:find("^0[0-7]+$") and #word < 20 and tonumber(word, 8)
  return number and tostring(number) or nil
end

--- The kernel keeps a list of ports as a set, and prints it in order, with neighbours joined.
---@param value string
---@return string
local function port_ranges(value)
  local ranges, joined = {}, {}
  for part in value:gmatch("[^,]+") do
    local first, last = part:match("^ ?(%d%d?%d?%d?%d?)%f[%D]%-?(%d?%d?%d?%d?%d?) ?$")
    if not first then
      return value
    end
    ranges[#ranges + 1] = { tonumber(first), tonumber(last) or tonumber(first) }
  end
  table.sort(ranges, function(one, other)
    return one[1] < other[1]
  end)
  for _, range in ipairs(ranges) do
    local previous = joined[#joined]
    if previous and range[1] <= previous[2] + 1 then
      previous[2] = math.max(previous[2], range[2])
    else
      joined[#joined + 1] = range
    end
  end
  for index, range in ipairs(joined) do
    joined[index] = range[1] == range[2] and range[1] or range[1] .. "-" .. range[2]
  end
  return table.concat(joined, ",")
end

--- A value as the kernel prints it back.
---@param key string
---@param value string
---@return string
function sysctl.printed(key, value)
  local tidy = sysctl.tidy(value)
  if sysctl.path(key) == "net/ipv4/ip_local_reserved_ports" then
    return port_ranges(tidy)
  end
  return (tidy:gsub("%S+", decimal))
end

--- Whether a setting with the value `held` has what is wanted. Of a row of numbers, the first few can be set alone.
---@param key string
---@param held string
---@param wanted string
---@return boolean
function sysctl.satisfies(key, held, wanted)
  held, wanted = sysctl.printed(key, held), sysctl.printed(key, wanted)
  return held == wanted or held:find("^[%d -]+$") ~= nil and held:sub(1, #wanted + 1) == wanted .. " "
end

return sysctl
