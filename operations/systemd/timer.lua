local manager = require "deploy.tools.systemd_manager"
local timer_files = require "operations.systemd._timer_files"
local units = require "deploy.tools.systemd"

local FOLDER, KINDS = units.OWN_FOLDER .. "/", { "service", "timer" }

-- systemd only warns of a setting that it cannot read, and goes on without it. It goes by the file's name.
local VERIFY = [[new=%s; folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
cp "$new" "$folder/deploy-trial.service" || exit
! systemd-analyze verify --man=no "$folder/deploy-trial.service" 2>&1 |
  grep -E 'deploy-trial\.service(:[0-9]+:|.*(Refusing|bad unit file))' >&2]]

--- Refuses to take the place of a unit that someone else wrote, such as a package's service of the same name.
---@param args table
---@param seen table
local function check_is_own(args, seen)
  for _, kind in ipairs(KINDS) do
    if (seen.files[kind].content or ""):find(timer_files.HEADING, 1, true) == 1 then
      return
    end
  end
  for _, kind in ipairs(KINDS) do
    local file, unit = seen.files[kind], seen.units[kind]
    local other = file.type and file.path or not unit.removed and unit.file ~= FOLDER .. unit.id and unit.file
    if other then
      local why = "%s was not written by systemd.timer; give `timer` another name, or set `force = true` to %s"
      refuse(why:format(other, args.present and "take its place" or "remove what /etc has of it"))
    end
  end
end

---@param args table
---@param seen table
local function check_job(args, seen)
  for index, event in ipairs(args.on_calendar or {}) do
    if not seen.events[index] then
      refuse(('systemd cannot read `on_calendar` %q; write it as "daily" or "Mon..Fri *-*-* 03:15"'):format(event))
    end
  end
  if seen.user == false then
    missing(("the user %s does not exist"):format(args.user))
  end
  for _, kind in ipairs(KINDS) do
    if seen.units[kind].masked then
      refuse(("%s is masked; first unmask it with systemd.service"):format(seen.units[kind].id))
    end
  end
end

--- A step that gives systemctl `verb` for a unit whose `field` is `from`, which makes that `to`.
---@param how { field: string, from: string, to: string, verb: string, reason: string }
---@return Operation
local function leaving_state(how)
  return operation {
    observe = function(args)
      return { unit = manager.unit(args) }
    end,
    plan = function(args, seen)
      if seen.unit[how.field] == how.from then
        return change.update {
          target = args.service,
          reason = how.reason:format(args.service),
          run = manager.command(args, how.verb, "--", args.service),
          expect = manager.expect(args, { { id = args.service } }, function(unit)
            unit[how.field] = unit.id == args.service and how.to or unit[how.field]
          end),
          stale = {},
        }
      end
    end,
  }
end

-- A timer that has elapsed for good stays so when systemd reads its new times.
local rearm = leaving_state {
  field = "sub_state",
  from = "elapsed",
  to = "waiting",
  verb = "restart",
  reason = "%s has elapsed, and would not start its job again",
}

-- systemd goes on listing a failed unit whose file is gone.
local forget_failure =
  leaving_state { field = "state", from = "failed", to = "inactive", verb = "reset-failed", reason = "%s has failed" }

---@param args table
---@param seen table
---@return Step[]
local function install(args, seen)
  check_job(args, seen)
  local service, timer, recurs = args.timer .. ".service", args.timer .. ".timer", args.every ~= nil
  for _, event in ipairs(seen.events) do
    recurs = recurs or event.elapses
  end
  local validate = args.settings and VERIFY
  return {
    step("files.put", { dest = FOLDER .. service, content = args.texts.service, mode = "644", validate = validate }),
    step("files.put", { dest = FOLDER .. timer, content = args.texts.timer, mode = "644" }),
    step("systemd.service", { service = timer, enabled = args.enabled, running = args.enabled }),
    step("systemd.service", { service = service, running = "any" }),
    args.enabled and recurs and step(rearm, { service = timer }) or nil,
  }
end

---@param args table
---@return Step[]
local function remove(args)
  local service, timer = args.timer .. ".service", args.timer .. ".timer"
  return {
    step("systemd.service", { service = timer, enabled = false, running = false }),
    step(forget_failure, { service = service }),
    -- By this a later timer of the same name would take a time for missed.
    step("files.file", { path = "/var/lib/systemd/timers/stamp-" .. timer, present = false }),
    step("files.file", { path = FOLDER .. timer, present = false }),
    step("files.file", { path = FOLDER .. service, present = false }),
    step("systemd.service", { service = timer, running = "any" }),
    step("systemd.service", { service = service, running = "any" }),
  }
end

return operation {
  summary = "Keep a systemd timer and the service that it starts, or remove both.",
  details = "It writes `NAME.timer` and `NAME.service` in `/etc/systemd/system`, and enables and starts the timer. "
    .. "Drop-ins stay, and a job that is running goes on. The job's output is in the journal. "
    .. "All users can read a unit, so a secret goes in a file that `settings` names as `EnvironmentFile`.",
  example = [[systemd.timer { timer = "backup", command = "/usr/local/bin/backup", on_calendar = "03:15" }]],
  subject = "timer",
  args = {
    timer = { "string", required = true, doc = "The name of both units." },
    command = { "string", doc = "The shell text to run." },
    on_calendar = { "list", doc = 'When, as `systemd-analyze calendar` takes it: "daily" or "Mon..Fri 03:15".' },
    every = { "string|integer", doc = "Seconds, or a time such as \"15min\", from the timer's start and each run's." },
    on_boot = { "string|integer", doc = "How long after a boot. If that has passed, the job runs at once." },
    random_delay = { "string|integer", doc = "The longest time by which each run is put off at random." },
    persistent = { "boolean", default = false, doc = "Make up for a time of `on_calendar` at which the host was off." },
    user = { "string", doc = "Who runs it; by default root." },
    description = { "string", doc = "What `systemctl` shows; by default its name." },
    settings = {
      "table",
      doc = "Further lines of `[Service]`, as systemd reads them: "
        .. '`{ Nice = 10, Environment = { "A=1", "B=2" } }`. '
        .. "`systemd-analyze verify` must accept them.",
    },
    enabled = { "boolean", default = true, doc = "false keeps the files, with the timer stopped and disabled." },
    present = { "boolean", default = true, doc = "false stops the timer and removes both units." },
    force = { "boolean", default = false, doc = "Replace or remove units of that name which were written otherwise." },
  },
  prepare = function(args)
    args.timer = args.timer:gsub("%.timer$", "")
    if not args.timer:find("^[%w_][%w:_.-]*$") or args.timer:find("%.service$") or #args.timer > 240 then
      refuse(("%q is not a timer's name, which holds only letters, digits and :-_. and no .service"):format(args.timer))
    elseif not args.present then
      return
    elseif not (args.command or ""):find("%S") then
      refuse("systemd.timer needs `command`, unless `present = false`")
    elseif not (args.on_calendar and args.on_calendar[1] or args.every or args.on_boot) then
      refuse("systemd.timer needs a time: `on_calendar`, `every` or `on_boot`")
    elseif args.persistent and not args.on_calendar then
      refuse("`persistent` does nothing without `on_calendar`")
    end
    args.texts = { service = timer_files.service(args), timer = timer_files.timer(args) }
    if fs.content(args.texts.service).private then
      refuse(timer_files.NO_SECRETS)
    end
  end,
  observe = function(args)
    local observed = { files = {}, units = {}, events = {} }
    for _, kind in ipairs(KINDS) do
      local name = args.timer .. "." .. kind
      observed.files[kind] = fs.lookup(FOLDER .. name, { detail = "content" })
      observed.units[kind] = facts.systemd.unit(name)
    end
    for index, event in ipairs(args.present and args.on_calendar or {}) do
      observed.events[index] = facts.systemd.calendar(tostring(event))
    end
    observed.user = args.present and args.user and facts.server.user(args.user) or nil
    return observed
  end,
  owns = function(args, seen)
    local texts = args.texts
    return texts
      and {
        kind = "systemd.timer",
        id = args.timer,
        label = "the timer " .. args.timer,
        exists = seen.files.timer.type ~= nil or seen.files.service.type ~= nil,
        args = {
          timer = args.timer,
          digests = { timer = hash.sha256(texts.timer), service = hash.sha256(texts.service) },
        },
      }
  end,
  steps = function(args, seen)
    if not args.force then
      check_is_own(args, seen)
    end
    return (args.present and install or remove)(args, seen)
  end,
}
