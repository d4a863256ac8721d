local attributes = require "ansible.modules._attributes"
local editing = require "ansible.modules._editing"
local rewrite = require "ansible.modules._ini"

--- `value` or `values` as a list, with each once.
---@param given table
---@param task AnsibleTask
---@return string[]
local function values_of(given, task)
  editing.exclusive(given, task, "value", "values")
  local list, seen = {}, {}
  for _, value in ipairs(type(given.values) == "table" and given.values or { given.values or given.value }) do
    local text = value == true and "True" or value == false and "False" or tostring(value)
    list[#list + 1], seen[text] = not seen[text] and text or nil, true
  end
  return list
end

---@param args table
---@param task AnsibleTask
---@return table[]
local function conditions_of(args, task)
  local conditions, given = {}, args.section_has_values or {}
  for index, condition in ipairs(type(given) == "table" and (given[1] or not next(given)) and given or { given }) do
    if type(condition) ~= "table" or type(condition.option) ~= "string" then
      task:fail "each item of `section_has_values` must be a mapping with `option`"
    end
    for name in pairs(condition) do
      if name ~= "option" and name ~= "value" and name ~= "values" then
        task:fail(("an item of `section_has_values` cannot have `%s`"):format(name))
      end
    end
    conditions[index] = { option = condition.option, values = values_of(condition, task) }
  end
  return conditions
end

return ansible.module {
  summary = "Keep an option or a section in an INI file, or out of it.",
  collection = "community.general",
  differences = editing.differences,
  args = attributes.args {
    path = { "path", required = true, aliases = { "dest" } },
    state = { "str", default = "present", choices = { "present", "absent" } },
    section = { "str" },
    section_has_values = { "raw" },
    option = { "str" },
    value = { "str" },
    values = { "list" },
    exclusive = { "bool", default = true },
    no_extra_spaces = { "bool", default = false },
    ignore_spaces = { "bool", default = false },
    allow_no_value = { "bool", default = false },
    modify_inactive_option = { "bool", default = true },
    create = { "bool", default = true },
    follow = { "bool", default = false },
    backup = { "bool", default = false },
  },
  run = function(args, task)
    local wanted = merge(args, { conditions = conditions_of(args, task) })
    wanted.values = values_of(args, task)
    wanted.section, wanted.option = args.section ~= "" and args.section or nil, args.option ~= "" and args.option or nil
    if args.state == "present" and not (args.allow_no_value or wanted.values[1]) then
      task:fail "`state: present` needs `value` or `values`, unless it has `allow_no_value`"
    elseif not wanted.section and (wanted.conditions[1] or args.state == "absent" and not wanted.option) then
      task:unsupported(
        wanted.conditions[1] and "`section_has_values` without `section`"
          or "`state: absent` with neither `section` nor `option`"
      )
    end
    local left, told = editing.file(args, task, { create = args.create, follow = args.follow }, function(text)
      return rewrite(text, wanted)
    end)
    return attributes.fields(left, { msg = told "msg", path = args.path, backup_file = editing.backup(left) })
  end,
}
