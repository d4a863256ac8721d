-- The spelling of kernel settings.
local sysctl = {}

--- A key's path below /proc/sys. Where dots separate its parts, a slash stands for a dot, as in `conf.eth0/100`.
---@param key string
---@return string
function sysctl.path(key)
  return key:match("[./]") == "/" and key or (key:gsub("[./]", { ["."] = "/", ["/"] = "." }))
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

return sysctl
