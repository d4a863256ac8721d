-- Task files, and the frame in which an include's tasks run.

local engine = require "ansible.engine"
local frames = require "ansible.frames"
local gathering = require "ansible.facts"
local keywords = require "ansible.keywords"
local paths = require "ansible.paths"
local problems = require "ansible.problems"
local syntax = require "ansible.syntax"
local values = require "ansible.values"
local runtime = engine.runtime

local includes = {}

local DEEPEST = 60

--- For the tasks of a file that the frame's line names.
---@param frame Frame
---@param path string
---@return Frame
function includes.in_file(frame, path)
  if frame.waits_on and runtime.contains(frame.files, path) then
    problems.unknown(frame.waits_on)
  elseif #frame.files == DEEPEST then
    problems.error(frame.source, ("includes are nested %d deep here; look for one that loops"):format(DEEPEST))
  end
  return frames.with(frame, { folder = paths.folder_of(path), files = values.joined(frame.files, { path }) })
end

---@param name string
---@param frame Frame
---@return Entry[] entries
---@return Frame frame
function includes.load(name, frame)
  for _, folder in ipairs(paths.task_folders(frame)) do
    local path = paths.join(folder, name)
    if controller.stat(path) and not paths.is_folder(path) then
      gathering.expect({ path }, frame.source)
      return syntax.file(path), includes.in_file(frames.called(frame), path)
    end
  end
  return problems.error(frame.source, ("there is no task file `%s`"):format(name))
end

--- An include passes on its variables and its `apply`. Its other keywords are for itself alone.
---@param task AnsibleTask
---@return Frame
function includes.frame_of(task)
  local own, outer, apply = task.frame, assert(task.frame.outer), task.args.apply
  local frame = frames.with(outer, { source = own.source, data = own.data, waits_on = own.waits_on })
  frame.is_repeated, frame.is_conditional = own.is_repeated, own.is_conditional
  frame.params = values.joined(outer.params, { syntax.variables(task.entry.keywords.vars) })
  if not apply then
    return frame
  end
  local level = syntax.mapping(apply.node or apply, runtime.extend(keywords.inherited, keywords.added), "`apply`")
  frames.refuse_unsupported(frame, {}, level.strays)
  return frames.with(frames.enter(frame, level), { source = own.source })
end

return includes
