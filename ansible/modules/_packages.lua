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

--- The same, apart from those that are RPM files.
---@param given string[]?
---@return string[] names
---@return string[] files
function packages.names_and_files(given)
  local names, files = {}, {}
  for _, name in ipairs(packages.names(given)) do
    table.insert((name:find("%.rpm$") or name:find("://", 1, true)) and files or names, name)
  end
  return names, files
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

--- For a manager that refreshes, upgrades or takes names. A refresh is a change only if it is all that the task does.
---@param manager string
---@param args table `name`, `state`, `update_cache` and `upgrade`.
---@param task AnsibleTask
---@param upgrade table The arguments of the manager's `upgrade`.
---@return table fields
function packages.run(manager, args, task, upgrade)
  local names = packages.names(args.name)
  if args.name and args.upgrade then
    task:fail "only one of `name` and `upgrade` can be given"
  elseif not (args.name or args.upgrade or args.update_cache) then
    task:fail "it needs `name`, `update_cache` or `upgrade`"
  elseif names[1] then
    local own = { update = args.update_cache, keep_providers = true }
    return packages.output(task:call(manager .. ".packages", packages.call(names, args.state, own)))
  end
  local ran = args.update_cache and task:call(manager .. ".update", args.upgrade and packages.UNCOUNTED or {})
  ran = args.upgrade and task:call(manager .. ".upgrade", upgrade) or ran
  return ran and packages.output(ran) or {}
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
