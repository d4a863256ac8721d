-- Playbooks and their plays. Each play is a stage.

local common = require "ansible.common"
local conditions = require "ansible.conditions"
local engine = require "ansible.engine"
local frames = require "ansible.frames"
local gathering = require "ansible.facts"
local handlers = require "ansible.handlers"
local keywords = require "ansible.keywords"
local paths = require "ansible.paths"
local play_hosts = require "ansible.play_hosts"
local postponed = require "ansible.postponed"
local problems = require "ansible.problems"
local progress = require "ansible.progress"
local roles = require "ansible.roles"
local runner = require "ansible.runner"
local state = require "ansible.state"
local syntax = require "ansible.syntax"
local usage = require "ansible.usage"
local values = require "ansible.values"
local variables = require "ansible.variables"
local native, runtime = engine.native, engine.runtime

local plays = {}

--- Each item of `vars_files` is a name, or a list of which the first that exists is read. A name may need a fact, so
--- they are read again once those are gathered.
---@param own table<string, YamlNode>
---@param frame Frame
---@param has_facts boolean?
local function read_variables(own, frame, has_facts)
  frame.play.vars = values.merged(syntax.variables(own.vars), frame.play.imported_vars)
  for _, item in ipairs(conditions.of(own.vars_files)) do
    local problem, names = problems.catch(frames.texts, frame, item)
    local path
    for _, name in ipairs(names or {}) do
      path = path or variables.ask(frame, { "search", "vars", name }):plain()
    end
    if path then
      frame.play.vars:merge(syntax.variables(native.document(path)))
      gathering.expect({ path }, item.source)
    elseif has_facts and not problem then
      problems.error(item.source, ("there is no file `%s`"):format(table.concat(names, "` or `")))
    elseif has_facts and problem.kind == "unknown" then
      state.lacks_variables = problem.message
    elseif has_facts then
      error(problem, 0)
    end
  end
end

---@param own table<string, YamlNode>
---@param frame Frame
local function gather_facts(own, frame)
  local wanted, policy = frames.boolean(frame, own.gather_facts), native.setting "gathering"
  if wanted == nil then
    wanted = policy ~= "explicit"
  end
  if wanted and not (policy == "smart" and state.has_gathered) then
    common.within(frame, common.of(frame), gathering.gather, frame.source)
  end
end

---@param uses RoleUse[]
---@return table
local function role_names(uses)
  local listed, needed = {}, {}
  for index, use in ipairs(uses) do
    listed[index] = use.role.full_name
    for _, dependency in ipairs(use.dependencies) do
      needed[#needed + 1] = dependency.role.full_name
    end
  end
  return {
    role_names = native.list(listed),
    ansible_play_role_names = native.list(listed),
    ansible_dependent_role_names = native.list(needed),
    ansible_role_names = native.list(values.joined(listed, needed)),
  }
end

---@param own table<string, YamlNode>
---@param frame Frame
local function run_tasks(own, frame)
  local play, uses, sections = frame.play, {}, {}
  for index, node in ipairs(syntax.items(own.roles, "`roles`")) do
    uses[index] = roles.use_of_item(node, frame)
    roles.announce(uses[index], roles.are_public())
  end
  play.role_vars:merge(role_names(uses))
  for _, name in ipairs { "pre_tasks", "tasks", "post_tasks" } do
    sections[name] = syntax.entries(own[name])
    runner.announce(sections[name], frame)
  end
  runner.declare_handlers(syntax.entries(own.handlers), frame)
  gather_facts(own, frame)
  read_variables(own, frame, true)
  progress.within(1, runner.run, sections.pre_tasks, frame)
  progress.within(2, handlers.flush, play)
  for index, use in ipairs(uses) do
    progress.within({ 3, index }, roles.run, use)
  end
  progress.within(4, runner.run, sections.tasks, frame)
  progress.within(5, handlers.flush, play)
  progress.within(6, runner.run, sections.post_tasks, frame)
  postponed.finish(play)
  play.is_over = nil
end

local function flush_last()
  progress.within(7, flush_handlers)
end

---@param node YamlNode
---@param outer Frame With what the imports that lead to it pass on.
---@param path string
local function run_play(node, outer, path)
  local entry = syntax.mapping(node, keywords.of_play, "a play")
  local own, fresh = entry.keywords, frames.of_play(outer.folder, entry.source)
  if not own.hosts then
    problems.error(entry.source, "a play needs `hosts`; a file of tasks is run by a play's `import_tasks`")
  end
  local play = fresh.play
  play.imported_vars = values.merged(table.unpack(outer.vars))
  local frame = frames.enter(frames.with(outer, { play = play, data = fresh.data }), entry)
  frame.vars = {}
  read_variables(own, frame)
  local name = select(2, problems.catch(frames.text, frame, own.name)) or own.name and own.name.written
  play_hosts.run(entry, frame, function(inner)
    frames.refuse_unsupported(inner, own, entry.strays)
    gathering.expect({ path, play.folder .. "/templates" }, entry.source)
    inner = frames.with_data(inner, { ansible_play_name = name or table.concat(frames.texts(inner, own.hosts), ",") })
    local forces = frames.boolean(inner, own.force_handlers)
    if forces or forces == nil and values.boolean_setting("force_handlers", false) then
      try(function()
        run_tasks(own, inner)
      end, { always = flush_last })
    else
      run_tasks(own, inner)
      flush_last()
    end
  end)
end

local OF_IMPORT = { name = true, tags = true, vars = true, when = true }
local IMPORTS = { "import_playbook", "ansible.builtin.import_playbook", "ansible.legacy.import_playbook", "include" }

---@param name string
---@param frame Frame
---@return string
local function find_playbook(name, frame)
  local path = paths.join(frame.folder, name)
  local collection, short = name:match("^([%w_]+%.[%w_]+)%.([%w_]+)$")
  local folder = collection and not controller.stat(path) and paths.collection(collection, frame)
  path = folder and paths.with_ending(folder .. "/playbooks/" .. short) or path
  if not controller.stat(path) then
    problems.error(frame.source, ("there is no playbook `%s`"):format(name))
  elseif runtime.contains(frame.files, path) then
    problems.error(frame.source, ("`%s` imports itself"):format(name))
  end
  return path
end

---@param path string
---@param outer Frame?
function plays.run_playbook(path, outer)
  local root, folder = native.document(path), paths.folder_of(path)
  if not outer then
    outer = frames.of_play(folder, root.source)
    state.uses = usage.of_playbook(path, outer)
  end
  outer = frames.with(outer, { folder = folder, files = values.joined(outer.files, { path }) })
  for _, node in ipairs(syntax.items(root, "a playbook")) do
    local imported, known = nil, runtime.extend(OF_IMPORT)
    for _, key in ipairs(IMPORTS) do
      imported, known[key] = imported or node:get(key), true
    end
    if imported then
      local entry = syntax.mapping(node, known, "an import")
      if node:get "include" then
        syntax.warn_of_include(entry.source, "import_playbook")
      end
      local frame = frames.enter(outer, entry)
      frames.refuse_unsupported(frame, {}, entry.strays)
      plays.run_playbook(find_playbook(frames.text(frame, imported) or "", frame), frames.called(frame))
    else
      run_play(node, outer, path)
    end
  end
end

return plays
