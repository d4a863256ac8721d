-- The text of the two unit files that `systemd.timer` writes.
local timer_files = {}

timer_files.HEADING = "# Written by deploy's systemd.timer; changes made here will be lost.\n"
timer_files.NO_SECRETS = "all users can read a unit, so it cannot hold a secret; "
  .. "put that in a file, and name it as `EnvironmentFile` in `settings`"

local UNIT = "(?:usec|us|msec|ms|seconds?|sec|s|minutes?|min|m|hours?|hr|h|days?|d|weeks?|w|months?|M|years?|y)"
local SPAN = ([[^(?:[0-9]{1,9}|(?:[0-9]{1,5}(?:\.[0-9]+)? ?%s ?)+)$]]):format(UNIT)
-- Those of `settings` that would undo what the operation says of the job.
local RESERVED = { ExecStart = "command", User = "user", Type = false, RemainAfterExit = false }

--- A value as one line of a unit file.
---@param name string
---@param value any
---@return string
local function line(name, value)
  local text = (type(value) == "string" or type(value) == "number" or type(value) == "boolean") and tostring(value)
  if secret.is(value) then
    refuse(timer_files.NO_SECRETS)
  elseif not text or text:find("%c") or text:find("\\%s*$") or not utf8.len(text) then
    refuse(("%s= takes one line of UTF-8 that does not end in a backslash"):format(name))
  end
  return ("%s=%s\n"):format(name, text)
end

--- Shell text as one word of `ExecStart=`, in which systemd would expand `%` and `$`.
---@param command string
---@return string
local function as_word(command)
  local escaped = command:gsub('[\\"]', "\\%0"):gsub("[%%$]", "%0%0"):gsub("%c", function(letter)
    return letter == "\n" and "\\n" or ("\\x%02x"):format(letter:byte())
  end)
  return '"' .. escaped .. '"'
end

---@param args table
---@return string
local function start(args)
  local description = (args.description or args.timer):gsub("%%", "%%%%")
  return timer_files.HEADING .. "[Unit]\n" .. line("Description", description)
end

---@param args table
---@return string
function timer_files.service(args)
  local text = start(args) .. "\n[Service]\nType=oneshot\n" .. (args.user and line("User", args.user) or "")
  for name, values in pairs(args.settings or {}) do
    if type(name) ~= "string" or not name:find("^%u%w*$") then
      refuse(("`settings` has names as in [Service], such as Nice; not %q"):format(name))
    elseif RESERVED[name] ~= nil then
      local advice = RESERVED[name] and ("give `%s`"):format(RESERVED[name]) or "a timer's job runs to its end"
      refuse(("`settings` cannot have %s; %s"):format(name, advice))
    end
    for _, value in ipairs(type(values) == "table" and values[1] ~= nil and values or { values }) do
      text = text .. line(name, value)
    end
  end
  return text .. line("ExecStart", "/bin/sh -c " .. as_word((args.command:gsub("\r\n", "\n"))))
end

---@param args table
---@param name string
---@param setting string
---@return string
local function span(args, name, setting)
  local text = args[name] and tostring(args[name])
  if text and not (regex.test(SPAN, text) and (name ~= "every" or text:find("[1-9]"))) then
    refuse(('`%s` is a number of seconds, or a time such as "15min" or "1h 30min"; not %q'):format(name, text))
  end
  return text and line(setting, text) or ""
end

---@param args table
---@return string
function timer_files.timer(args)
  local text = start(args) .. "\n[Timer]\n"
  for _, event in ipairs(args.on_calendar or {}) do
    text = text .. line("OnCalendar", event)
  end
  return text
    .. span(args, "on_boot", "OnBootSec")
    -- The next setting counts from the job's last start, so alone it would never give the first.
    .. span(args, "every", "OnActiveSec")
    .. span(args, "every", "OnUnitActiveSec")
    .. span(args, "random_delay", "RandomizedDelaySec")
    .. (args.persistent and "Persistent=true\n" or "")
    -- By default systemd may be a minute late.
    .. "AccuracySec=1s\n\n[Install]\nWantedBy=timers.target\n"
end

return timer_files
