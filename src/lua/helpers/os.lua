-- `os`, with the clock stopped at the start of the run and nothing that changes the controller.
local native, hidden = ...
local real, started = hidden.os, native.started()

local library = { getenv = real.getenv, difftime = real.difftime }

---@param date osdateparam?
---@return integer
function library.time(date)
  return date and real.time(date) or started
end

---@param format string?
---@param time integer?
---@return string|osdate
function library.date(format, time)
  return real.date(format, time or started)
end

---@return number
function library.clock()
  return 0.0
end

local ON_CONTROLLER = 'for this machine, use `controller.output { "git", "rev-parse", "HEAD" }`'
for name, advice in pairs {
  execute = "for the host, use `server.shell`; " .. ON_CONTROLLER,
  exit = "to stop this host, use `fail(message)`",
  remove = "for the host, use `files.file { path = ..., present = false }`",
  rename = "a script only reads this machine's files",
  tmpname = "a script only reads this machine's files",
} do
  library[name] = function()
    error("`os." .. name .. "` is not available; " .. advice, 2)
  end
end

return library
