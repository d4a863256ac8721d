-- Files on the controller that one task makes and another reads. A plan does not know them, and a run reads them anew.

local delegation = require "ansible.delegation"
local engine = require "ansible.engine"
local paths = require "ansible.paths"
local progress = require "ansible.progress"
local state = require "ansible.state"
local native, runtime = engine.native, engine.runtime

local controller_files = {}

--- The paths that a call may write: its target, or any word of its commands.
---@param args table
---@return string[]
local function names_in(args)
  local names = {}
  for _, key in ipairs { "dest", "path", "creates" } do
    names[#names + 1] = type(args[key]) == "string" and args[key] or nil
  end
  for _, key in ipairs { "commands", "command", "argv" } do
    for _, text in ipairs(type(args[key]) == "table" and args[key] or { args[key] }) do
      for word in (type(text) == "string" and text or ""):gmatch("[^%s'\"<>|;&=()]+") do
        names[#names + 1] = word
      end
    end
  end
  return names
end

--- For the calls of a task, from `first` on.
---@param first integer
---@param frame Frame
function controller_files.note_calls(first, frame)
  for index = first, #runtime.calls do
    local call, files = runtime.calls[index], {}
    local is_here = call.operation:find("files%.get$") or delegation.is_controller(call.settings.on)
    if is_here and runtime.outcome_of(call).executed ~= false and not runtime.native.planning then
      native.reread_files()
    elseif is_here and runtime.outcome_of(call).changed ~= false and not state.unchanging[call] then
      for _, name in ipairs(names_in(call.step.args)) do
        local path = paths.join(frame.play.folder, name)
        -- A change to a folder that holds the project would leave nothing known.
        if (frame.play.folder .. "/"):sub(1, #path + 1) ~= path .. "/" and path ~= "/" then
          files[path] = true
          native.evaluator:note_changing_file(path)
        end
      end
      state.makes_files = frame.source
      state.publish(progress.RUN, "makes_files", frame.source)
      for path in pairs(files) do
        state.publish(progress.RUN, "files", true, path)
      end
    end
  end
end

--- Learns what other hosts' tasks have done to them.
---@param source string
---@param waits_for_all boolean?
function controller_files.catch_up(source, waits_for_all)
  if not runtime.native.planning then
    return native.reread_files()
  end
  local published = progress.read(source, progress.RUN, waits_for_all)
  local files, cause = published:get "files", published:get "makes_files"
  for _, path in ipairs(files and files:keys() or {}) do
    native.evaluator:note_changing_file(path)
  end
  state.makes_files = state.makes_files or cause and cause:plain()
end

return controller_files
