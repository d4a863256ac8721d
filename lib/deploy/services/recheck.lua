-- What all init systems and containers share in telling a service that died from one that the script stopped.
local recheck = {}

--- Seconds since its start, before which a service is not taken to have stayed up.
recheck.MINIMUM_AGE = 1.3

--- Seconds for which it is watched by default, before anything that may depend on it goes ahead.
recheck.SETTLE = 0.3

-- `rm` and `exit` are in many commands that stop nothing, and so count only where they are known to.
local STOPS = [[\b(stop|force-stop|down|shutdown|quit|zap|disable|mask|remove|purge|del|erase|pause)\b]]
  .. [[|\b(docker|podman)\b.*\brm\b|\brm\b.*/(service|runsvdir)/|\bsv\b.*\bexit\b]]
local KILLS, SPARES = [[\b(p?kill|killall)\b]], [[(HUP|USR[12]|WINCH)\b|\s-[01]\s]]
local STARTS = [[\b(start|restart|reload)\b|--now\b]]
local RESTARTS = [[\b((sv|service)\s|restart\b|force-reload\b)]]
local INSTALLS = [[\b(packages|upgrade|dist_upgrade|deb|rpm|apt|apt-get|dpkg|apk|dnf|pacman|xbps-install)\b]]

---@param text string
---@param name string
---@return boolean
local function has_word(text, name)
  return (" " .. text .. " "):find("[^%w_-]" .. name:gsub("%p", "%%%0") .. "[^%w_-]") ~= nil
end

--- A refresh of the package lists starts nothing.
---@param call LaterCall
---@param text string
---@return boolean
local function installs(call, text)
  return not call.operation:find("%.update$") and regex.test(INSTALLS, call.operation .. " " .. text)
end

---@param text string
---@return boolean
local function is_stop(text)
  return regex.test(STOPS, text) or regex.test(KILLS, text) and not regex.test(SPARES, text)
end

--- What the later calls may have done to a service: an operation `asked` for it to be down, a command `named` it
--- beside a word such as "stop", or there were other commands and so `perhaps` one of them stopped it.
---@param later LaterCall[]
---@param name string
---@return "asked"|"named"|"perhaps"|nil
function recheck.stopped_by(later, name)
  local stem, found = name:gsub("%.service$", ""), nil
  for _, call in ipairs(later) do
    local args = call.args or {}
    local subject = args.service or args.container
    local is_same = subject == stem or subject == stem .. ".service"
    if is_same and (args.running == false or args.managed == false or args.start == false or args.present == false) then
      return "asked"
    end
    for _, text in ipairs(call.commands) do
      found = has_word(text, stem) and is_stop(text) and "named" or found or "perhaps"
    end
  end
  return found
end

--- Whether a later call names the service beside a word such as "restart", or installs packages.
---@param later LaterCall[]
---@param name string
---@return boolean
function recheck.may_have_restarted(later, name)
  for _, call in ipairs(later) do
    for _, text in ipairs(call.commands) do
      if has_word(text, name) and regex.test(RESTARTS, text) or installs(call, text) then
        return true
      end
    end
  end
  return false
end

--- Whether an earlier call names the service beside a word such as "start", or installs packages, which start theirs.
---@param earlier LaterCall[]
---@param name string
---@return boolean
function recheck.may_have_started(earlier, name)
  local stem = name:gsub("%.service$", "")
  for _, call in ipairs(earlier) do
    for _, text in ipairs(call.commands) do
      if has_word(text, stem) and regex.test(STARTS, text) or installs(call, text) then
        return true
      end
    end
  end
  return false
end

--- The finding for a service that is down, where the host does not say why.
---@param later LaterCall[]
---@param name string
---@param death Finding
---@return Finding?
function recheck.by_commands(later, name, death)
  local cause = recheck.stopped_by(later, name)
  if cause == "perhaps" then
    return { warning = name .. " is no longer running, and the host does not say whether a later command stopped it" }
  end
  return not cause and death or nil
end

--- The finding for a service that is down.
---@param name string
---@param verb string
---@param how string?
---@return Finding
function recheck.died(name, verb, how)
  return { error = ("%s died after its %s%s"):format(name, verb, how and " (" .. how .. ")" or "") }
end

--- The finding for one that its supervisor brings back. The next run may find it running, so the host remembers.
---@param name string
---@param verb string
---@return Finding
function recheck.loops(name, verb)
  return { error = ("%s died after its %s, and was started again automatically"):format(name, verb), remember = true }
end

--- The fact that is true while a service is known to have kept dying since its last start.
---@param ... string What tells the service from all others.
---@return Fact
function recheck.memo(...)
  return fs.memo("crash loop " .. table.concat({ ... }, " "))
end

recheck.RESTART_REASON = "it kept dying in an earlier run"

--- How much longer a service must stay up, once its own command has watched it. With 0, nothing waits.
---@param settle number
---@return number
function recheck.after(settle)
  return settle > 0 and math.max(recheck.MINIMUM_AGE - settle, 0) or 0
end

--- Makes a change that starts, restarts or reloads a service ask to be checked again.
---@param planned Change
---@param fields Recheck|Recheck[]
---@param has_looped boolean? The value of the `memo`, which all share.
---@return Change
function recheck.add(planned, fields, has_looped)
  planned.recheck = fields
  if has_looped then
    planned.expect = planned.expect or {}
    planned.expect[(fields[1] or fields).memo] = false
  end
  return planned
end

return recheck
