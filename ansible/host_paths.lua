-- Ansible's modules fill in `~user` and the host's variables in a path. The operations know only a plain `~`.

local host_paths = {}

--- With the home in the place of a first `~user`.
---@param task AnsibleTask
---@param path string
---@return string
function host_paths.expand_home(task, path)
  local name, rest = path:match("^~([^/]+)(.*)$")
  local account = name and task:get(facts.server.user(name))
  return account and account.home:gsub("/+$", "") .. (rest == "" and account.home == "/" and "/" or rest) or path
end

--- A variable that is not set, or a user who does not exist, stays as it is written.
---@param task AnsibleTask
---@param path string
---@return string
function host_paths.expand(task, path)
  for _, found in ipairs(path:find("$", 1, true) and regex.find_all([[\$(?:(\w+)|\{(\w+)\})]], path) or {}) do
    local out = task:get(facts.server.output("printenv " .. (found[1] or found[2])))
    local written = regex.escape(found[0]) .. (found[1] and [[\b]] or "")
    path = regex.replace(written, path, function()
      return out.exit_code == 0 and out.stdout:sub(1, -2) or found[0]
    end)
  end
  return host_paths.expand_home(task, path)
end

--- The arguments, with each that the module declares as a path filled in.
---@param task AnsibleTask
---@param args table
---@return table
function host_paths.of(task, args)
  local names, expanded = {}, {}
  for name, value in pairs(args) do
    expanded[name] = value
    names[#names + 1] = (task.module.args[name] or {})[1] == "path" and name or nil
  end
  table.sort(names)
  for _, name in ipairs(names) do
    expanded[name] = host_paths.expand(task, args[name])
  end
  return expanded
end

return host_paths
