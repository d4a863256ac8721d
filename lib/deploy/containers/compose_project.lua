-- Finding a Compose project's files and containers on the host.

local compose = require "deploy.tools.compose"

local project = {}

local DEFAULT_FILES = { "compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml" }

--- Compose keeps a link in the folder's path as it is, and takes the project's name from it.
---@param args table
---@param seen table
---@return string
function project.directory(args, seen)
  return args.project_directory:find("^/") and args.project_directory or seen.entry.path
end

--- The file that is lacking, if any. Compose itself would go on to search the folders above.
---@param args table
---@param seen table
---@return string?
function project.absent_file(args, seen)
  for _, file in ipairs(seen.files) do
    if args.files and file.type ~= "file" then
      return file.path
    elseif not args.files and file.type == "file" then
      return nil
    end
  end
  return not args.files and seen.files[1].path or nil
end

---@param args table
---@param seen table
---@return ComposeOptions
function project.options(args, seen)
  return {
    project_name = args.project_name,
    files = args.files,
    env_files = args.env_files,
    profiles = args.profiles,
    reads = seen.reads or nil,
  }
end

---@param args table
---@param seen table
---@return table
function project.observe(args, seen)
  local observed = {
    entry = fs.lookup(args.project_directory),
    folder = fs.lookup(args.project_directory, { follow = true }),
    files = {},
    containers = facts.docker.containers("docker"),
    networks = facts.docker.networks("docker"),
    volumes = facts.docker.volumes("docker"),
  }
  for index, path in ipairs(args.files or DEFAULT_FILES) do
    observed.files[index] = fs.lookup(compose.path(args.project_directory, path), { follow = true })
  end
  if seen.files and not project.absent_file(args, seen) then
    local directory = project.directory(args, seen)
    observed.reads = facts.docker.compose_env_files(directory, project.options(args, {}))
    observed.model = seen.reads ~= nil and facts.docker.compose(directory, project.options(args, seen)) or nil
  end
  return observed
end

--- Whether Compose was in this folder when it made a container.
---@param container table
---@param args table
---@param seen table
---@return boolean
function project.is_from_here(container, args, seen)
  local folder = container.labels[compose.FOLDER]
  return folder == project.directory(args, seen) or folder == seen.folder.path
end

local find_by_project = lists.finder(function(container)
  return container.labels[compose.PROJECT]
end)

--- Two folders of one name give one project, and each would remove the other's containers.
---@param args table
---@param seen table
function project.refuse_namesake(args, seen)
  local name = project.directory(args, seen):match("[^/]*$"):lower():gsub("[^%w_-]", ""):gsub("^[_-]+", "")
  local is_by_folder = not args.project_name and seen.model.name == name and seen.containers
  for _, container in ipairs(is_by_folder and find_by_project(seen.containers, name) or {}) do
    if not project.is_from_here(container, args, seen) then
      local advice = "the project %s was started from %s; give `project_name`, the same to take it over or another"
      refuse(advice:format(name, container.labels[compose.FOLDER] or "elsewhere"))
    end
  end
end

--- The names of a project's containers by service, without those of `docker compose run`.
---@param name string
---@param containers table<string, table>
---@return table<string, string[]>
function project.members(name, containers)
  local members, own, names = {}, find_by_project(containers, name)
  for index, container in ipairs(own) do
    local service = container.labels[compose.SERVICE]
    if service and container.labels[compose.ONE_OFF] ~= "True" then
      members[service] = members[service] or {}
      table.insert(members[service], names[index])
    end
  end
  return members
end

return project
