-- What the modules of package managers share.
local packages = { words = require("deploy.packages.operations").words }

packages.ABSENT = { absent = true, removed = true }

--- The common arguments of a call that only prepares for the task's own.
packages.UNCOUNTED = {
  _notify = {},
  _changed_if = function()
    return false
  end,
}

--- The items without the spaces around them, and without empty ones.
---@param given string[]?
---@return string[]
function packages.names(given)
  local names = {}
  for _, name in ipairs(given or {}) do
    names[#names + 1] = name:match("^%s*(%S.-)%s*$")
  end
  return names
end

--- The arguments that every manager's `packages` takes, with these.
---@param names string[]
---@param state string?
---@param own table?
---@return table
function packages.call(names, state, own)
  local present = not packages.ABSENT[state]
  return merge({ packages = names, present = present, latest = state == "latest", changed_by = "packages" }, own)
end

--- A command line's words.
---@param text string?
---@param task AnsibleTask
---@return string[]
function packages.split(text, task)
  return shlex.split(text or "") or task:fail(("a quote is not closed in %s"):format(text))
end

--- The result's fields for what a call's commands printed.
---@param ran table
---@return table
function packages.output(ran)
  local fields = {}
  for _, stream in ipairs { "stdout", "stderr" } do
    fields[stream] = function()
      return ran[stream] or ""
    end
    fields[stream .. "_lines"] = function()
      local text = (ran[stream] or ""):gsub("\r?\n$", "")
      return ansible.list(text == "" and {} or regex.split("\r?\n", text))
    end
  end
  return fields
end

return packages
