-- Ansible's facts, which stay as they were gathered. Those that a file names are read before its tasks change anything,
-- and any other when it is used.

local engine = require "ansible.engine"
local problems = require "ansible.problems"
local state = require "ansible.state"
local values = require "ansible.values"
local native, runtime = engine.native, engine.runtime

local gathering = {}

--- The lines at which a fact was not to be had, as in `deploy check`.
---@type table<string, boolean>
gathering.unread = {}

--- Our facts that the files so far name, and those that have been read.
local named, has_read = {}, {}
--- As whom they are read.
---@type Settings?
local settings

---@param host_name string
---@param names string[]
---@param source string
---@return string? error
local function read(host_name, names, source)
  local wanted = {}
  for index, name in ipairs(names) do
    wanted[index] = runtime.name_fact(runtime.native.builtin_name("facts", name))
  end
  local from = host_name == host.name and settings and settings.on or host_name
  local reading = runtime.within({ settings = settings, sources = { source } }, runtime.try_facts, from, wanted)
  if not (reading.values or reading.waits_on) then
    return reading.error
  end
  gathering.unread[source] = gathering.unread[source] or not reading.values
  for index, name in ipairs(names) do
    local value = reading.values and reading.values[index] or values.unknown(source)
    native.evaluator:give(host_name, name, value)
    if host_name == host.name then
      has_read[name] = true
      state.note_gathered(name, value)
    end
  end
end

--- One that cannot be read is left until it is used, which may be never.
---@param source string
local function read_named(source)
  local names = {}
  for _, name in ipairs(state.has_gathered and runtime.keys(named) or {}) do
    names[#names + 1] = not has_read[name] and name or nil
  end
  if names[1] and read(host.name, names, source) then
    named = {}
  end
end

--- For files or folders whose tasks and templates are about to be used.
---@param paths string[]
---@param source string
function gathering.expect(paths, source)
  for _, path in ipairs(paths) do
    for _, name in ipairs(native.named_facts(path)) do
      named["ansible." .. name] = true
    end
  end
  read_named(source)
end

function gathering.forget()
  native.evaluator:forget "ansible."
  has_read, state.has_gathered = {}, false
end

--- As `setup` does, with the scope's common arguments.
---@param source string
function gathering.gather(source)
  gathering.forget()
  settings, state.has_gathered = runtime.scope.settings, true
  read_named(source)
end

--- For a fact that an expression is waiting for.
---@param host_name string
---@param name string
---@param source string
function gathering.supply(host_name, name, source)
  local why = read(host_name, { name }, source)
  if why then
    problems.failure(why)
  end
end

return gathering
