-- All that a task inherits from the play, roles, includes and blocks around it.

local engine = require "ansible.engine"
local conditions = require "ansible.conditions"
local keywords = require "ansible.keywords"
local problems = require "ansible.problems"
local syntax = require "ansible.syntax"
local values = require "ansible.values"
local variables = require "ansible.variables"
local native, runtime = engine.native, engine.runtime

---@class Play
---@field folder string The playbook's.
---@field vars Data
---@field imported_vars Data? Those of `import_playbook`.
---@field role_defaults Data Those of all its roles.
---@field role_vars Data
---@field handlers AnsibleHandler[] In the order in which a name is searched for.
---@field completed table<string, true> The roles that have run, by their key.
---@field first_call integer
---@field is_over boolean? `meta` has ended it for this host.
---@field waits_on string? In a plan, it may have.
---@field has_ended boolean? It has ended it for the whole batch.
---@field may_have_ended string?
---@field user YamlNode? The old name of `remote_user`.
---@field is_free boolean? Its strategy lets each host go at its own pace.
---@field is_fatal boolean? It has `any_errors_fatal`.
---@field max_fail_percentage number?
---@field failures integer Those of the batch that this host has been told of, and that nothing took.
---@field is_stopping boolean? This host only cleans up, because others have failed.

--- It is never changed. Each list has the outermost level first.
---@class Frame
---@field play Play
---@field source string
---@field callers string[] The lines that lead here, innermost first.
---@field folder string That of the file with the task.
---@field files string[] The task files that are being run.
---@field roles Role[]
---@field role_run { is_over: boolean?, waits_on: string? }
---@field keywords table<string, YamlNode> Those that are inherited.
---@field when YamlNode[]
---@field tags string[]
---@field environment YamlNode[]
---@field module_defaults YamlNode[]
---@field collections string[]
---@field defaults Data[]
---@field role_vars Data[]
---@field vars Data[] Of blocks and tasks.
---@field params Data[] Of roles and includes.
---@field data Data Loops' variables, and those that Ansible sets.
---@field first_found_folder string?
---@field topics string[]? In a loop, what each turn notifies in place of its own `notify`.
---@field waits_on string? In a plan, the line whose result decides whether the task runs.
---@field is_repeated boolean? It also decides how often.
---@field is_conditional boolean? A `when` reads what a task has found or done, which may differ in the next run.
---@field is_rescued boolean?
---@field is_in_try boolean?
---@field is_dependency boolean? A role that is named here is one of another's.
---@field outer Frame? Of a task, the one around it.

local frames = {}

---@param folder string
---@param source string
---@return Frame
function frames.of_play(folder, source)
  local play = { folder = folder, handlers = {}, completed = {}, failures = 0, first_call = #runtime.calls + 1 }
  play.vars, play.role_defaults, play.role_vars = native.data {}, native.data {}, native.data {}
  local frame = { play = play, source = source, folder = folder, tags = runtime.scope.settings.tags }
  for name in ("callers files roles role_run keywords when environment module_defaults"):gmatch("%S+") do
    frame[name] = {}
  end
  frame.collections, frame.defaults, frame.role_vars, frame.vars, frame.params = {}, {}, {}, {}, {}
  frame.data = native.data {
    playbook_dir = folder,
    ansible_run_tags = native.list(native.tags[1] and native.tags or { "all" }),
    ansible_skip_tags = native.list(native.skip_tags),
  }
  return frame
end

---@param frame Frame
---@param changes table
---@return Frame
function frames.with(frame, changes)
  return runtime.extend(frame, changes)
end

--- With further variables that win over all others.
---@param frame Frame
---@param names any A table or `Data`.
---@return Frame
function frames.with_data(frame, names)
  return frames.with(frame, { data = values.merged(frame.data, names) })
end

--- For what the frame's line leads to.
---@param frame Frame
---@return Frame
function frames.called(frame)
  return frames.with(frame, { callers = values.joined({ frame.source }, frame.callers) })
end

--- A list of texts, or one alone.
---@param frame Frame
---@param node YamlNode?
---@return string[]
function frames.texts(frame, node)
  local texts = {}
  for _, item in ipairs(node and values.known(variables.evaluate(frame, node.data)):items() or {}) do
    for _, inner in ipairs(item:items()) do
      texts[#texts + 1] = values.text(inner)
    end
  end
  return texts
end

---@param frame Frame
---@param node YamlNode
---@return string[]
local function tags_of(frame, node)
  local tags = {}
  for _, text in ipairs(frames.texts(frame, node)) do
    for tag in text:gmatch(node.data.kind == "list" and ".+" or "[^,]+") do
      tags[#tags + 1] = tag:match("^%s*(.-)%s*$")
    end
  end
  native.note_tags(tags)
  return tags
end

--- One level further in.
---@param outer Frame
---@param level { source: string, keywords: table<string, YamlNode> }
---@return Frame
function frames.enter(outer, level)
  local own, frame = level.keywords, frames.with(outer, { source = level.source })
  frame.keywords = runtime.extend(outer.keywords)
  for name, node in pairs(own) do
    frame.keywords[name] = keywords.inherited[name] and node or nil
  end
  frame.vars = own.vars and values.joined(outer.vars, { syntax.variables(own.vars) }) or outer.vars
  frame.when = own.when and values.joined(outer.when, conditions.of(own.when)) or outer.when
  for _, name in ipairs { "environment", "module_defaults" } do
    frame[name] = own[name] and values.joined(outer[name], conditions.of(own[name])) or outer[name]
  end
  frame.tags = own.tags and values.joined(outer.tags, tags_of(frame, own.tags)) or outer.tags
  if own.collections then
    frame.collections = values.joined(frames.texts(frame, own.collections), outer.collections)
  end
  return frame
end

---@param frame Frame
---@param node YamlNode?
---@param convert fun(data: Data): any
---@param noun string
---@return any
local function keyword(frame, node, convert, noun)
  local data = node and variables.evaluate(frame, node.data)
  if not (node and data) or values.is_absent(data) then
    return nil
  end
  local value = convert(data)
  return value == nil and problems.error(node.source, "this must be " .. noun) or value
end

---@param frame Frame
---@param node YamlNode?
---@return boolean?
function frames.boolean(frame, node)
  return keyword(frame, node, values.boolean, "true or false")
end

---@param frame Frame
---@param node YamlNode?
---@return number?
function frames.number(frame, node)
  return keyword(frame, node, values.number, "a number")
end

---@param frame Frame
---@param node YamlNode?
---@return string?
function frames.text(frame, node)
  return keyword(frame, node, values.text, "text")
end

--- Refuses the keys that are no keywords, and the keywords whose values we do not apply.
---@param frame Frame
---@param own table<string, YamlNode>
---@param strays { name: string, source: string }[]
function frames.refuse_unsupported(frame, own, strays)
  for _, stray in ipairs(strays) do
    local hint = runtime.native.suggestion(stray.name, runtime.keys(runtime.extend(keywords.of_task, keywords.of_play)))
    problems.unsupported_part(stray.source, ("the keyword `%s`"):format(stray.name), hint)
  end
  for name, node in pairs(own) do
    local allowed = keywords.only[name]
    local data = allowed and variables.evaluate(frame, node.data)
    if data and not values.is_absent(data) and not runtime.contains(allowed, values.text(data)) then
      local advice = allowed[1] and ", except as " .. table.concat(allowed, " or ") or nil
      problems.unsupported_part(node.source, ("the keyword `%s`"):format(name), advice)
    end
  end
end

--- Whether `--tags` and `--skip-tags` select a task in this frame.
---@param frame Frame
---@return boolean
function frames.is_selected(frame)
  local has = { untagged = not frame.tags[1] }
  for _, tag in ipairs(frame.tags) do
    has[tag] = true
  end
  has.tagged = frame.tags[1] and not has.never
  local is_wanted = has.always or not (native.tags[1] or has.never)
  for _, tag in ipairs(native.tags) do
    is_wanted = is_wanted or has[tag] or tag == "all" and not has.never
  end
  for _, tag in ipairs(native.skip_tags) do
    is_wanted = is_wanted and not (has[tag] or tag == "all" and not has.always)
  end
  return is_wanted or false
end

return frames
