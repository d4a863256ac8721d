-- Follows what a task would read on the controller, where unknown arguments have kept it from running.

local candidates = require "ansible.survey.candidates"
local engine = require "ansible.engine"
local findings = require "ansible.survey.findings"
local frames = require "ansible.frames"
local includes = require "ansible.includes"
local jinja = require "ansible.survey.jinja"
local paths = require "ansible.paths"
local problems = require "ansible.problems"
local refusals = require "ansible.refusals"
local roles = require "ansible.roles"
local runner = require "ansible.runner"
local state = require "ansible.state"
local syntax = require "ansible.syntax"
local values = require "ansible.values"
local variables = require "ansible.variables"
local native, runtime = engine.native, engine.runtime

--- By a module's name.
---@type table<string, fun(task: AnsibleTask, written: Written)>
local sources = {}

--- An argument's text if that is known, or else nil and the text as it was written.
---@param task AnsibleTask
---@param argument table?
---@return string? value
---@return string? written
local function text_of(task, argument)
  local data = argument and variables.evaluate(task.frame, argument.data)
  local cause = values.cause(data)
  if not (argument and cause) then
    return data and values.text(data)
  end
  task.frame = frames.with(task.frame, { waits_on = task.frame.waits_on or cause })
  return nil, argument.text or argument.node and argument.node.written or "{% %}"
end

--- Where Ansible looks for a kind of file.
---@param frame Frame
---@param kind string
---@return string[]
local function folders_of(frame, kind)
  local role = frame.roles[#frame.roles]
  return role and { role.path .. "/" .. kind }
    or { frame.folder .. "/" .. kind, frame.play.folder .. "/" .. kind, frame.folder }
end

--- The files that an argument could name.
---@param task AnsibleTask
---@param argument table?
---@param kind string
---@return string[]
local function files_of(task, argument, kind)
  local name, written = text_of(task, argument)
  return written and candidates.of(task, written, folders_of(task.frame, kind), "file")
    or { name and task:find(kind, name) }
end

---@param path string
---@return YamlNode?
local function yaml_file(path)
  return path:find("%.ya?ml$") and findings.attempt(native.document, path) or nil
end

function sources.template(task, written)
  for _, path in ipairs(files_of(task, written.src, "templates")) do
    jinja.look_at_template(task.frame, path)
  end
end

function sources.copy(task, written)
  local name = not written.remote_src and text_of(task, written.src)
  if name and name ~= "" then
    task:find("files", name)
  end
end

function sources.include_vars(task, written)
  for _, path in ipairs(files_of(task, written.file, "vars")) do
    local root = yaml_file(path)
    for _, name in ipairs(root and root:keys() or {}) do
      jinja.look_at(task.frame, assert(root).data:get(name) --[[@as Data]])
      state.included:set(name, values.unknown(task.frame.waits_on or task.frame.source))
    end
  end
end

--- Files that may include each other are followed once for the include that leads to the first.
local followed, first_include = {}, nil

---@param task AnsibleTask
---@param path string
---@param follow fun(frame: Frame)
local function follow_once(task, path, follow)
  local outer = first_include
  first_include = outer or refusals.key(task.entry, task.frame)
  if not (followed[first_include .. path] or runtime.contains(task.frame.files, path)) then
    followed[first_include .. path], task.args = true, task.args or {}
    findings.attempt(follow, includes.frame_of(task))
  end
  first_include = outer
end

function sources.include_tasks(task, written)
  local _, text = text_of(task, written.file)
  local folders = values.joined({ task.frame.folder }, folders_of(task.frame, "tasks"))
  for _, path in ipairs(text and candidates.of(task, text, folders, "file") or {}) do
    local root = yaml_file(path)
    local first = root and root:items()[1]
    if first and first:keys()[1] and not (first:get "hosts" or first:get "import_playbook") then
      follow_once(task, path, function(outer)
        local entries, frame = syntax.file(path), includes.in_file(frames.called(outer), path)
        runner.announce(entries, frame)
        runner.run(entries, frame)
      end)
    end
  end
end

function sources.include_role(task, written)
  local name, text = text_of(task, written.name or written.role)
  local from, from_text = text_of(task, written.tasks_from)
  local found = text and candidates.of(task, text, paths.role_folders(task.frame), "directory") or { name }
  for _, role in ipairs((text or from_text) and found or {}) do
    local path = paths.role(role, task.frame)
      or problems.error(task.frame.source, ("there is no role `%s`"):format(role))
    local files = from_text and candidates.of(task, from_text, { path .. "/tasks" }, "file")
      or { paths.with_ending(paths.join(path .. "/tasks", from or "main")) }
    for _, file in ipairs(files) do
      follow_once(task, file, function(outer)
        local use = roles.use(role, { tasks_from = file, allow_duplicates = true }, outer)
        roles.announce(use)
        roles.run(use)
      end)
    end
  end
end

return sources
