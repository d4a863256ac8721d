-- A task's arguments: gathered from each way to write them, evaluated, and converted as the module declares.

local engine = require "ansible.engine"
local modules = require "ansible.modules"
local problems = require "ansible.problems"
local values = require "ansible.values"
local variables = require "ansible.variables"
local native, runtime = engine.native, engine.runtime

local arguments = {}

---@alias Written table<string, { data: Data, source: string, node: YamlNode?, text: string? }>

---@param written Written
---@param frame Frame
---@param data Data A mapping, or Jinja that gives one.
---@param node { source: string, get: function? }
local function add_mapping(written, frame, data, node)
  data = data.kind == "map" and data or values.known(variables.evaluate(frame, data))
  if data.kind ~= "map" and not values.is_absent(data) then
    problems.error(node.source, "a module's arguments must be a mapping, or words such as `name=value`")
  end
  for _, name in ipairs(data:keys()) do
    local own = node.get and node:get(name)
    written[name] = { data = assert(data:get(name)), source = (own or node).source, node = own }
  end
end

---@param written Written
---@param frame Frame
---@param module AnsibleModule
---@param text string
---@param source string
local function add_words(written, frame, module, text, source)
  local problem, assigned, rest = problems.catch(native.split_arguments, text, module.options)
  if problem then
    problems.error(source, problem.message)
  end
  if rest ~= "" and module.free_form then
    written[module.free_form] = { data = native.expression(source, rest, false), source = source, text = rest }
  elseif rest ~= "" then
    add_mapping(written, frame, native.expression(source, rest:match("^%s*(.-)%s*$"), false), { source = source })
  end
  for name, value in pairs(assigned) do
    written[name] = { data = native.expression(source, value, false), source = source, text = value }
  end
end

---@param written Written
---@param frame Frame
---@param module AnsibleModule
local function add_defaults(written, frame, module)
  local innermost
  for _, node in ipairs(frame.module_defaults) do
    for _, name in ipairs(node:keys()) do
      if name:find("^group/") then
        problems.unsupported_part(node.source, "a group in `module_defaults`")
      end
      innermost = modules.find(name) == module and node:get(name) or innermost
    end
  end
  if innermost then
    add_mapping(written, frame, innermost.data, innermost)
  end
end

--- With their Jinja as it was written.
---@param entry Entry
---@param frame Frame
---@param module AnsibleModule
---@return Written
function arguments.written(entry, frame, module)
  local written, given, own = {}, entry.arguments, entry.keywords
  add_defaults(written, frame, module)
  local action = own.action or own.local_action
  if own.args then
    add_mapping(written, frame, own.args.data, own.args)
  end
  if action and action.data.kind == "map" then
    add_mapping(written, frame, action.data, action)
    written.module = nil
  end
  if type(given) == "string" then
    add_words(written, frame, module, given, assert(action).source)
  elseif given and type(given.written) == "string" then
    add_words(written, frame, module, given.written, given.source)
  elseif given and module.free_form and given.data.kind ~= "map" and given.data.kind ~= "null" then
    written[module.free_form] = { data = given.data, source = given.source }
  elseif given then
    add_mapping(written, frame, given.data, given)
  end
  return written
end

---@param data Data
---@param frame Frame
---@return string
local function as_text(data, frame)
  return variables.text(frame, data)
end

--- A value with its secrets revealed.
---@param value any
---@return any
local function revealed(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = revealed(item)
    end
  end
  return secret.is(value) and secret.reveal(value) or value
end

--- Each type: how a message names it, and what gives the accepted value or nil.
---@type table<string, { [1]: string, [2]: fun(data: Data, frame: Frame): any }>
local TYPES = {
  str = { "text", as_text },
  path = { "a path", as_text },
  bool = { "true or false", values.boolean },
  float = { "a number", values.number },
  int = {
    "a whole number",
    function(data)
      return math.tointeger(values.number(data))
    end,
  },
  secret = {
    "text",
    function(data, frame)
      local text = as_text(data, frame)
      return data:holds_secret() and secret.wrap(text) or text
    end,
  },
  mode = {
    "a mode",
    function(data)
      local bits = data.kind == "number" and math.tointeger(data:plain())
      local text = bits and ("%04o"):format(bits) or values.text(data)
      return text and text:find("^[0-7]+$") and ("%04o"):format(tonumber(text, 8)) or text
    end,
  },
  list = {
    "a list",
    function(data, frame)
      local items = {}
      if data.kind == "text" or data.kind == "secret" then
        for item in (as_text(data, frame) .. ","):gmatch("(.-),") do
          items[#items + 1] = item
        end
        return items
      end
      for index, item in ipairs(data:items()) do
        items[index] = as_text(item, frame)
      end
      return data.kind ~= "map" and items or nil
    end,
  },
  dict = {
    "a mapping",
    function(data)
      return data.kind == "map" and revealed(data:plain()) or nil
    end,
  },
  raw = {
    "a value",
    function(data)
      return revealed(data:plain())
    end,
  },
  data = {
    "a value",
    function(data)
      return data
    end,
  },
}

---@param spec AnsibleArgument
---@param data Data
---@param frame Frame
---@param name string
---@param source string
---@return any
local function convert(spec, data, frame, name, source)
  local type_of = TYPES[spec[1]] or problems.error(source, ("`%s` has the unknown type `%s`"):format(name, spec[1]))
  local value = type_of[2](data, frame)
  -- YAML makes a switch of `yes` and `no`, which some choices are.
  for _, choice in ipairs(data.kind == "boolean" and spec.choices or {}) do
    value = type(choice) == "string" and values.boolean(native.data(choice)) == data:plain() and choice or value
  end
  if value == nil then
    problems.error(source, ("`%s` must be %s"):format(name, type_of[1]))
  elseif spec.choices and not runtime.contains(spec.choices, value) then
    local choices = {}
    for index, choice in ipairs(spec.choices) do
      choices[index] = tostring(choice)
    end
    local shown = (data:holds_secret() or frame.keywords.no_log) and "(secret)" or tostring(value)
    problems.unsupported_part(source, ("`%s: %s`"):format(name, shown), "; it can be " .. table.concat(choices, ", "))
  end
  return value
end

---@class ArgumentNames
---@field sorted string[]
---@field declared table<string, string> By each name and alias.

---@type table<AnsibleModule, ArgumentNames>
local names_of = setmetatable({}, {
  __index = function(known, module)
    local names = { sorted = runtime.keys(module.args), declared = {} }
    for name, spec in pairs(module.args) do
      for _, written in ipairs { name, table.unpack(spec.aliases or {}) } do
        names.declared[written] = names.declared[written] or name
      end
    end
    known[module] = names
    return names
  end,
})

--- In a task that may not run, what cannot be evaluated is unknown.
---@param frame Frame
---@param data Data
---@return Data
local function evaluate(frame, data)
  local problem, value = problems.catch(variables.evaluate, frame, data)
  if problem and not (problem.kind == "error" and frame.waits_on) then
    error(problem, 0)
  end
  return value or values.unknown(frame.waits_on)
end

---@param entry Entry
---@param frame Frame
---@param module AnsibleModule
---@return table args
---@return boolean has_revealed A secret is among them as plain text.
function arguments.of(entry, frame, module)
  local written, args, has_revealed, cause = arguments.written(entry, frame, module), {}, false, nil
  for _, name in ipairs(runtime.keys(written)) do
    local declared, source = names_of[module].declared[name], written[name].source
    local spec = module.args[declared]
    local data = spec and spec[1] == "unevaluated" and written[name].data or evaluate(frame, written[name].data)
    if spec and spec[1] == "unevaluated" then
      args[name] = written[name]
    elseif not spec and module.any_args then
      args[values.text(variables.evaluate(frame, native.expression(source, name, false))) or name] = data
    elseif not (spec or values.is_absent(data)) then
      local hint = runtime.native.suggestion(name, runtime.keys(module.args))
      problems.unsupported_part(source, ("the argument `%s` of `%s`"):format(name, entry.action), hint)
    elseif data.kind == "unknown" then
      cause = cause or values.cause(data)
    -- An alias wins, as in Ansible.
    elseif declared and not values.is_absent(data) and (args[declared] == nil or name ~= declared) then
      args[declared] = convert(spec, data, frame, name, source)
      has_revealed = has_revealed or spec[1] ~= "secret" and spec[1] ~= "data" and data:holds_secret()
    elseif declared and data.kind == "null" and spec.required and spec[1] == "str" then
      -- A lookup that finds nothing gives null, which Ansible takes for empty text here.
      args[declared] = args[declared] or convert(spec, native.data "", frame, name, source)
    end
  end
  if cause then
    problems.unknown(cause)
  end
  for _, name in ipairs(names_of[module].sorted) do
    if args[name] == nil and module.args[name].required then
      problems.error(entry.source, ("`%s` needs `%s`"):format(entry.action, name))
    elseif args[name] == nil then
      args[name] = module.args[name].default
    end
  end
  return args, has_revealed
end

return arguments
