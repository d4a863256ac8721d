-- Evaluates Jinja with a frame's variables. Rust does the work, and asks here for each fact or result that it lacks.

local engine = require "ansible.engine"
local gathering = require "ansible.facts"
local others = require "ansible.others"
local problems = require "ansible.problems"
local state = require "ansible.state"
local values = require "ansible.values"
local native = engine.native

local variables = {}

--- What has not been read yet, by the name under which it is asked for.
---@type table<string, fun(): any>
local awaited, count = {}, 0

--- A value that is worked out only if something reads it.
---@param work_out fun(): any
---@return Data
function variables.lazy(work_out)
  count = count + 1
  local name = "result." .. count
  awaited[name] = work_out
  return native.awaited(name)
end

---@param name string
local function supply_awaited(name)
  native.evaluator:give(host.name, name, awaited[name]())
  awaited[name] = nil
end

--- Works out all of them, for conditions that the engine will have evaluated while it waits.
function variables.supply_all()
  for _, name in ipairs(engine.runtime.keys(awaited)) do
    if awaited[name] then
      supply_awaited(name)
    end
  end
end

---@param frame Frame
---@return table
local function scope_of(frame)
  local play, of_host = frame.play, { state.included, state.set }
  local search_path = {}
  for _, role in ipairs(frame.roles) do
    table.insert(search_path, 1, role.path)
  end
  return {
    data = frame.data,
    variables = values.joined({ play.vars, play.role_vars }, frame.role_vars, frame.vars, of_host, frame.params),
    defaults = values.joined({ play.role_defaults }, frame.defaults),
    search_path = values.joined(search_path, frame.folder ~= play.folder and { frame.folder } or {}, { play.folder }),
    first_found_folder = frame.first_found_folder,
    is_tentative = frame.waits_on ~= nil,
    host = { variables = of_host, facts = state.facts, has_gathered = state.has_gathered },
  }
end

--- The answer may be unknown. src/script/ansible/evaluator.rs has the questions.
---@param frame Frame
---@param question table
---@return Data
function variables.ask(frame, question)
  while true do
    local data, why, needs = native.evaluator:ask(scope_of(frame), frame.source, question)
    if why then
      problems.of_jinja(frame.source, why)
    elseif not needs then
      values.cause(data, state.makes_files or frame.source)
      return data
    elseif state.is_in_callback then
      return values.unknown(frame.source)
    end
    for _, need in ipairs(others.supply(needs, frame.source) and {} or needs) do
      if awaited[need.fact] then
        supply_awaited(need.fact)
      else
        gathering.supply(need.host, need.fact, frame.source)
      end
    end
  end
end

local IS_FINAL = { nothing = true, null = true, boolean = true, number = true, text = true, unknown = true }

--- With all of its Jinja worked out. It may be unknown.
---@param frame Frame
---@param data Data
---@return Data
function variables.evaluate(frame, data)
  return IS_FINAL[data.kind] and data or variables.ask(frame, { "value", data })
end

--- Nil if the variable is not set, or null.
---@param frame Frame
---@param name string
---@return Data?
function variables.find(frame, name)
  local data = variables.ask(frame, { "variable", name })
  return not values.is_absent(data) and data or nil
end

--- What an expression of our own gives, with further names.
---@param frame Frame
---@param expression string Without braces.
---@param names table?
---@return Data
function variables.compute(frame, expression, names)
  local inner = engine.runtime.extend(frame, { data = values.merged(frame.data, names or {}) })
  return variables.evaluate(inner, native.expression(frame.source, expression, true))
end

--- Any value as Python prints it, with its secrets revealed.
---@param frame Frame
---@param data Data
---@return string
function variables.text(frame, data)
  return values.text(data) or assert(values.text(variables.compute(frame, "value | string", { value = data })))
end

return variables
