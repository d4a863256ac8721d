-- In a survey, Jinja that fails is unknown. Where it is unknown, its text is searched for what it could use.

local engine = require "ansible.engine"
local findings = require "ansible.survey.findings"
local frames = require "ansible.frames"
local plugins = require "ansible.survey.plugins"
local problems = require "ansible.problems"
local sandbox = require "ansible.survey.sandbox"
local values = require "ansible.values"
local variables = require "ansible.variables"

local jinja = {}

local ask = variables.ask

--- No lookup runs a program or writes a file for such a frame.
---@param frame Frame
---@return Frame
local function tentative(frame)
  return frame.waits_on and frame or frames.with(frame, { waits_on = frame.source })
end

---@param use { kind: string, name: string, source: string?, error: string? }
---@return string? message
---@return boolean? is_unsupported
local function judge(use)
  local what = ("the %s `%s`"):format(use.kind, use.name)
  if use.kind == "syntax" or use.kind == "variable" then
    local is_unsupported = problems.says_unsupported(use.error or "")
    return (is_unsupported or use.kind == "syntax") and problems.placed(use.source or "", use.error) or nil,
      is_unsupported
  end
  local file = plugins.find(use.kind, use.name)
  if file then
    return ("%s: %s is not supported; it is a Python plugin, in %s"):format(use.source, what, file), true
  end
  return use.error and ("%s: %s is not supported%s"):format(use.source, what, use.error:match("; .*") or ""), true
end

---@param frame Frame
---@param question table
---@return boolean has_found
local function look(frame, question)
  local _, uses = problems.catch(ask, tentative(frame), question)
  local has_found = false
  for _, use in ipairs(uses and uses.kind == "list" and uses:plain() or {}) do
    local message, is_unsupported = judge(use)
    if message then
      has_found = true
      findings.note(message, is_unsupported or false)
    end
  end
  return has_found
end

---@param frame Frame
---@param data Data
---@return boolean has_found
function jinja.look_at(frame, data)
  return look(frame, { "uses", data })
end

---@param frame Frame
---@param path string
---@return boolean has_found
function jinja.look_at_template(frame, path)
  return look(frame, { "uses of file", path })
end

--- What to search for each kind of question.
---@type table<string, fun(frame: Frame, subject: any, terms: any): boolean>
local LOOKS = { value = jinja.look_at, truth = jinja.look_at, template = jinja.look_at_template }

function LOOKS.lookup(frame, name, terms)
  local call = engine.native.expression(frame.source, ("lookup('%s')"):format(name:gsub("[^%w_.]", "")), true)
  return jinja.look_at(frame, engine.native.list { call, terms })
end

sandbox.around(variables, "ask", function(_, frame, question)
  local problem, answer = problems.catch(ask, tentative(frame), question)
  local search = (problem or answer.kind == "unknown" or plugins.hide_built_in()) and LOOKS[question[1]]
  local has_found = search and search(frame, question[2], question[3])
  if problem and problem.kind == "unsupported" and not has_found then
    findings.note_problem(problem)
  end
  return problem and values.unknown(frame.source) or answer
end)

return jinja
