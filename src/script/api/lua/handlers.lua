-- Handlers: declared by the script, owed by changes, run at a flush.

---@class Runtime
local runtime = ...
local globals, raise = runtime.globals, runtime.raise

--- Each is a list of the declarations of one name.
local handlers, by_name = {}, {}

--- A role that is called twice declares its handler twice. Each declaration is owed by the calls that notify it.
---@param name string
---@param body function
---@return Handler
function globals.handler(name, body)
  if type(name) ~= "string" or name == "" or name:find("%c") or type(body) ~= "function" then
    raise('write handler("reload nginx", function() ... end)')
  end
  local source, handler = runtime.source(), by_name[name]
  if handler and handler.source ~= source then
    local advice = "a host remembers it by name, so choose another"
    raise(("the handler %q is already declared at %s; %s"):format(name, handler.source, advice))
  elseif not handler then
    handler = { name = name, source = source }
    handlers[#handlers + 1], by_name[name] = handler, handler
  end
  handler[#handler + 1] = { body = body, scope = runtime.scope }
  return runtime.handler_of(name, #handler - 1)
end

---@param name string
---@param declaration integer From 0.
---@return Handler
function runtime.handler_of(name, declaration)
  return setmetatable({ name = name, declaration = declaration }, { kind = "handler" })
end

---@param name string
---@return { scope: Scope }[]
function runtime.declarations_of(name)
  return by_name[name] or {}
end

--- Has a handler run after all others, wherever it was first declared.
---@param name string
function runtime.put_handler_last(name)
  for index = #handlers, 1, -1 do
    if handlers[index].name == name then
      table.insert(handlers, table.remove(handlers, index))
      return
    end
  end
end

---@return string[]
function runtime.handler_names()
  return runtime.keys(by_name)
end

--- Runs those of a handler's declarations that are owed.
---@param handler table
---@return boolean ran
local function run_due(handler)
  local declarations = {}
  for index, due in ipairs(runtime.ask("handler_due", handler.name, #handler)) do
    local declared = handler[due.declaration + 1]
    declarations[index] = due.declaration
    runtime.within({
      block = runtime.inner_block {
        kind = "handler",
        name = handler.name,
        declaration = due.declaration,
        is_only = #handler == 1,
      },
      settings = declared.scope.settings:without_notify(),
      is_skipped = false,
      folder = declared.scope.folder,
      other_folder = declared.scope.other_folder or false,
      role_args = declared.scope.role_args or false,
      waits_on = due.waits_on,
      is_left_over = runtime.is_left_over(handler.name),
    }, declared.body)
  end
  if declarations[1] then
    runtime.ask("handler_done", handler.name, declarations)
  end
  return declarations[1] ~= nil
end

--- Runs the handlers that are owed, of those that `wanted` accepts.
---@param wanted fun(name: string): boolean
local function flush(wanted)
  if runtime.joining or runtime.is_inside "handler" then
    return
  end
  runtime.forbid_under_pcall("flush_handlers")
  local declarations = 0
  for _, handler in ipairs(handlers) do
    declarations = declarations + #handler
  end
  -- A handler may notify one that was declared before it.
  for _ = 0, declarations do
    local ran = false
    for _, handler in ipairs(handlers) do
      ran = wanted(handler.name) and run_due(handler) or ran
    end
    if not ran then
      return
    end
  end
  raise("handlers notify each other in a circle")
end

--- Runs the owed handlers that a call from `first` on notifies. One that an earlier run left owed thus
--- waits for the stage that it belongs to, and keeps to its batches.
---@param first integer
function runtime.flush_notified(first)
  local is_notified, unseen = {}, first
  flush(function(name)
    for index = unseen, #runtime.calls do
      local call = runtime.calls[index]
      if call.no_step ~= "not selected" or runtime.native.only_handlers then
        for _, notified in ipairs(call.settings.notified) do
          is_notified[notified] = true
        end
      end
      unseen = index + 1
    end
    return is_notified[name] or false
  end)
end

--- For a script that has stopped: runs these handlers as a part of the `always` that notified them.
---@param names string[]
function runtime.flush_for_always(names)
  runtime.within({ block = runtime.inner_block { kind = "try", clause = "always" } }, flush, function(name)
    return runtime.contains(names, name)
  end)
end

function globals.flush_handlers()
  flush(function()
    return true
  end)
end
