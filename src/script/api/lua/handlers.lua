-- Handlers: declared once, owed by changes, run at a flush.

---@class Runtime
local runtime = ...
local native, globals, raise = runtime.native, runtime.globals, runtime.raise

local declared, by_name = {}, {}

---@param name string
---@param body function
---@return Handler
function globals.handler(name, body)
  if type(name) ~= "string" or name == "" or name:find("%c") or type(body) ~= "function" then
    raise('write handler("reload nginx", function() ... end)')
  end
  local source, known = native.caller(), by_name[name]
  if known and known.source ~= source then
    raise(
      ("the handler %q is already declared at %s; a debt is kept by name, so choose another"):format(name, known.source)
    )
  elseif not known then
    known = setmetatable({ name = name, source = source, bodies = {} }, { kind = "handler" })
    declared[#declared + 1], by_name[name] = known, known
  end
  -- A role that is called twice declares its handler twice, perhaps over different arguments.
  known.bodies[#known.bodies + 1] = { run = body, scope = runtime.scope }
  return known
end

---@return string[]
function runtime.handler_names()
  return runtime.keys(by_name)
end

--- The equal call that another declaration of the running handler made, if any.
---@param call table
---@return table?
function runtime.repeated_in_handler(call)
  local repeats = call.step and call.scope.repeats
  if not repeats then
    return nil
  end
  local key = call.source .. native.fingerprint(call.step.args) .. native.fingerprint(call.common._on)
  if repeats[key] and repeats[key].scope.body ~= call.scope.body then
    return repeats[key]
  end
  repeats[key] = call
  return nil
end

---@param handler table
---@param waits_on string|false
local function run(handler, waits_on)
  local repeats = #handler.bodies > 1 and {} or false
  for index, body in ipairs(handler.bodies) do
    local common = runtime.extend(body.scope.common)
    common._notify = nil
    runtime.within({
      common = common,
      conditions = {},
      folder = body.scope.folder,
      other_folder = body.scope.other_folder or false,
      role_args = body.scope.role_args or false,
      handler = handler.name,
      waits_on = waits_on,
      repeats = repeats,
      body = index,
    }, body.run)
  end
  runtime.ask("paid", handler.name)
end

--- Runs the handlers that are owed, of those that `wanted` accepts.
---@param wanted fun(handler: table): boolean
local function flush(wanted)
  if runtime.joining or runtime.scope.handler then
    return
  end
  runtime.forbid_under_pcall("flush_handlers")
  -- A handler may notify one that was declared before it.
  for _ = 0, #declared do
    local ran = false
    for _, handler in ipairs(declared) do
      local debt = wanted(handler) and runtime.ask("owed", handler.name)
      if debt then
        run(handler, debt ~= true and debt)
        ran = true
      end
    end
    if not ran then
      return
    end
  end
  raise("handlers notify each other in a circle")
end

--- Runs the owed handlers that a call from `first` on notifies. An earlier run's debt thus waits for
--- the stage that it belongs to, and keeps to its batches.
---@param first integer
function runtime.flush_notified(first)
  flush(function(handler)
    for index = first, #runtime.calls do
      if runtime.contains(runtime.calls[index].common._notify or {}, handler) then
        return true
      end
    end
    return false
  end)
end

function globals.flush_handlers()
  flush(function()
    return true
  end)
end
