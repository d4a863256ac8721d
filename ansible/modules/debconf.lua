local TYPES = { "boolean", "error", "multiselect", "note", "password", "select", "string", "text", "title" }

---@param args table
---@param task AnsibleTask
---@return string
local function answer(args, task)
  if args.vtype == "multiselect" and type(args.value) == "table" then
    return table.concat(args.value, ", ")
  end
  local text = type(args.value) == "string" and args.value or task:jinja("value | string", { value = args.value })
  return args.vtype == "boolean" and text:lower() or text
end

return ansible.module {
  summary = "Answer a package's debconf question.",
  differences = {
    "It needs a `question`, and the result has no `current` or `previous`.",
    "A password is compared without debconf-utils. An answer counts whichever package owns the question.",
  },
  args = {
    name = { "str", required = true, aliases = { "pkg" } },
    question = { "str", required = true, aliases = { "selection", "setting" } },
    vtype = { "str", required = true, choices = TYPES },
    value = { "raw", required = true, aliases = { "answer" } },
    unseen = { "bool", default = false },
  },
  run = function(args, task)
    local value = answer(args, task)
    task:call("apt.debconf", {
      package = args.name,
      question = args.question,
      type = args.vtype,
      value = task.has_revealed and secret.wrap(value) or value,
      unseen = args.unseen,
    })
    return {}
  end,
}
