-- `loop`, `with_NAME` and `loop_control`.

local frames = require "ansible.frames"
local problems = require "ansible.problems"
local values = require "ansible.values"
local variables = require "ansible.variables"

local loops = {}

local CONTROLS = { loop_var = true, index_var = true, label = true, extended = true, extended_allitems = true }
CONTROLS.pause, CONTROLS.break_when = true, true

---@class Loop
---@field items Data[]
---@field waits_on string? They are unknown, and one stands for all.
---@field variable string
---@field index_variable string?
---@field is_extended boolean?
---@field all_items Data?
---@field label YamlNode?
---@field pause number?
---@field break_when YamlNode?

---@param entry Entry
---@param frame Frame
---@return Data
local function evaluate(entry, frame)
  local node = entry.keywords.loop
  if entry.lookup then
    local action = entry.action or ""
    local folder = action:find("template") and "templates" or action:find("var") and "vars" or "files"
    return variables.ask(frames.with(frame, { first_found_folder = folder }), { "lookup", entry.lookup, node.data })
  end
  local list = variables.evaluate(frame, node.data)
  if list.kind ~= "list" and list.kind ~= "unknown" then
    problems.error(
      node.source,
      "`loop` needs a list, not a " .. list.kind .. "; a mapping becomes one with `| dict2items`"
    )
  end
  return list
end

---@param entry Entry
---@param frame Frame
---@return Loop
function loops.of(entry, frame)
  local control, own = entry.keywords.loop_control, {}
  if control and control.data.kind ~= "map" then
    problems.error(control.source, "`loop_control` must be a mapping, such as `loop_var: user`")
  end
  for _, name in ipairs(control and control:keys() or {}) do
    own[name] = control:get(name)
    if not CONTROLS[name] then
      problems.unsupported_part(own[name].source, ("`%s` in `loop_control`"):format(name))
    end
  end
  local list = evaluate(entry, frame)
  return {
    items = list:items(),
    waits_on = values.cause(list),
    variable = frames.text(frame, own.loop_var) or "item",
    index_variable = frames.text(frame, own.index_var),
    is_extended = frames.boolean(frame, own.extended),
    all_items = frames.boolean(frame, own.extended_allitems) ~= false and list or nil,
    label = own.label,
    pause = frames.number(frame, own.pause),
    break_when = own.break_when,
  }
end

--- The variables of one turn.
---@param loop Loop
---@param index integer From 1.
---@return table
function loops.variables(loop, index)
  local items, is_unknown = loop.items, loop.waits_on ~= nil
  local names = {} ---@type table<string, any>
  names[loop.variable], names.ansible_loop_var = items[index], loop.variable
  if loop.index_variable then
    names[loop.index_variable], names.ansible_index_var = is_unknown and items[1] or index - 1, loop.index_variable
  end
  names.ansible_loop = loop.is_extended
      and (is_unknown and items[1] or {
        allitems = loop.all_items,
        index = index,
        index0 = index - 1,
        revindex = #items - index + 1,
        revindex0 = #items - index,
        first = index == 1,
        last = index == #items,
        length = #items,
        previtem = items[index - 1],
        nextitem = items[index + 1],
      })
    or nil
  return names
end

local LONGEST_LABEL = 80

--- What tells a turn from the others in output. A mapping may hold a password, and is not shown.
---@param loop Loop
---@param index integer
---@param frame Frame The turn's.
---@return string?
function loops.label(loop, index, frame)
  local _, text = problems.catch(function()
    local data = loop.label and variables.evaluate(frame, loop.label.data) or loop.items[index]
    return data.kind ~= "secret" and values.text(data) or nil
  end)
  return text and #text <= LONGEST_LABEL and not text:find("%c") and text or nil
end

return loops
