-- Which hosts run a play, in what order and in what batches.

local common = require "ansible.common"
local engine = require "ansible.engine"
local frames = require "ansible.frames"
local gathering = require "ansible.facts"
local lockstep = require "ansible.lockstep"
local others = require "ansible.others"
local problems = require "ansible.problems"
local progress = require "ansible.progress"
local state = require "ansible.state"
local values = require "ansible.values"
local variables = require "ansible.variables"
local native, runtime = engine.native, engine.runtime

local play_hosts = {}

local ORDERS = {
  inventory = "found",
  reverse_inventory = "found | reverse | list",
  sorted = "found | sort(case_sensitive=true)",
  reverse_sorted = "found | sort(case_sensitive=true, reverse=true)",
  shuffle = "found | shuffle",
}

--- One host works the list out for all.
---@param key string
---@param patterns string[]
---@param order string
---@param frame Frame
---@return Data
local function members_of(key, patterns, order, frame)
  local kept = native.kept(key)
  if kept then
    return kept
  end
  local found = variables.ask(frame, { "lookup", "inventory_hostnames", native.list(patterns) })
  local expression = ORDERS[order] or problems.unsupported(frame.source, ("`order: %s`"):format(order))
  local set = {}
  for _, name in ipairs(found:plain()) do
    set[name] = true
  end
  if next(set) then
    native.keep("set of " .. key, set)
  end
  return native.keep(key, variables.compute(frame, expression, { found = found }))
end

--- The run takes the implicit localhost in only if a play names it in so many words.
---@param is_member Data
---@param source string
local function check_localhost(is_member, source)
  local name = native.localhost
  if name and is_member:get(name) and not (native.limit or progress.is_apart()) then
    if not runtime.contains(progress.lineup(source, "all"):plain(), name) then
      local advice = "; write `localhost` in the play's `hosts`, or list it in the inventory"
      problems.unsupported(source, "a play whose `hosts` gives the implicit localhost through a variable", advice)
    end
  end
end

--- As a stage takes them. A size of 0 or less is all that are left.
---@param frame Frame
---@param node YamlNode?
---@return (integer|string)[]?
local function batch_sizes(frame, node)
  local sizes = {}
  for index, text in ipairs(frames.texts(frame, node)) do
    local digits, percent = text:match("^%s*(%-?%d+)%s*(%%?)%s*$")
    local size = math.tointeger(tonumber(digits or "")) ---@type integer?
    if not size then
      return problems.error(frame.source, ("`serial` takes numbers and shares such as 25%%, not `%s`"):format(text))
    elseif percent == "" then
      sizes[index] = size > 0 and size or "100%"
    else
      sizes[index] = size == 0 and 1 or (size < 0 and 100 or math.min(size, 100)) .. "%"
    end
  end
  return sizes[1] and not (#sizes == 1 and sizes[1] == "100%") and sizes or nil
end

--- Sets how the play's hosts depend on each other.
---@param own table<string, YamlNode>
---@param frame Frame
local function set_rules(own, frame)
  local play = frame.play
  local strategy = (frames.text(frame, own.strategy) or native.setting "strategy" or "linear"):match("[^.]*$")
  play.is_free, play.user = strategy ~= "linear", own.user
  play.role_defaults:merge { ansible_connection = frames.text(frame, own.connection) }
  play.is_fatal = frames.boolean(frame, own.any_errors_fatal)
  if play.is_fatal == nil then
    play.is_fatal = values.boolean_setting("any_errors_fatal", false)
  end
  local limit = frames.text(frame, own.max_fail_percentage)
  play.max_fail_percentage = limit
    and (tonumber((limit:gsub("%%", ""))) or problems.error(frame.source, "`max_fail_percentage` must be a number"))
end

--- Whether an earlier batch has ended the play for all.
---@param frame Frame
---@return boolean
local function has_ended(frame)
  if not state.uses.end_play or progress.is_apart() or progress.lineup(frame.source, "batch_number"):plain() == 1 then
    return false
  end
  local ended = progress.read(frame.source, progress.RUN, true):get "ended"
  local verdict = ended and ended:get(tostring(runtime.boundaries))
  frame.play.waits_on = verdict and verdict.kind == "text" and verdict:plain() or nil
  return verdict ~= nil and verdict.kind == "boolean"
end

--- Runs `body` as a stage, if this host is one of the play's.
---@param play Entry
---@param frame Frame
---@param body fun(frame: Frame)
function play_hosts.run(play, frame, body)
  local own = play.keywords
  local patterns, order = frames.texts(frame, own.hosts), frames.text(frame, own.order) or "inventory"
  local pattern = table.concat(patterns, ",")
  local key = ("hosts in the order %s\n%s"):format(order, pattern)
  local members = members_of(key, patterns, order, frame)
  local is_member = native.kept("set of " .. key)
  if not is_member then
    return runtime.native.warn(("%s: no host matches `%s`, so the play is skipped"):format(play.source, pattern))
  end
  check_localhost(is_member, play.source)
  local as_matched = order ~= "inventory" and members_of("hosts as matched\n" .. pattern, patterns, "inventory", frame)
    or nil
  local function run()
    local inner = frames.with_data(frame, others.play_variables(as_matched))
    set_rules(own, inner)
    lockstep.start(play.source)
    if not has_ended(inner) then
      gathering.expect(state.uses.values and state.uses.paths or {}, play.source)
      body(inner)
    end
    lockstep.finish(inner)
  end
  local name, options = own.name and tostring(own.name.written) or pattern, { hosts = key }
  options.serial = batch_sizes(frame, own.serial)
  if not engine.is_survey then
    common.within(frame, {}, runtime.stage, name, options, run, members)
  elseif is_member:get(host.name) then
    run()
  end
end

return play_hosts
