-- What every part of the script API shares: the queue, the scope, errors and the way to the engine.

---@class Scope
---@field common table<string, any> Common arguments from enclosing blocks.
---@field conditions function[] Their `_if` functions.
---@field folder string Where relative `src` paths start.
---@field other_folder string|false|nil A role's folder of the same name as its file, tried first.
---@field role_args table?
---@field handler string?
---@field waits_on string? The line whose unknown result decides whether this handler runs.
---@field stage string?
---@field rescued boolean? A failure here is handled by a `rescue`.
---@field in_try boolean?
---@field guarded boolean?
---@field in_pcall boolean?

---@class Runtime
---@field native table<string, any> Functions and values from Rust.
---@field globals table<string, any> What scripts see.
---@field authoring table<string, any> What operation and fact files see besides.
local runtime = ...
local native = runtime.native

--- Every call declared so far, in order. The engine takes those that it has not seen.
runtime.calls = {}

---@type Scope
runtime.scope = { common = {}, conditions = {}, folder = native.folder }

--- Hands a request to the engine, which first settles every call above it.
runtime.ask = native.coroutine.yield

--- Stops with an error at the user's line.
---@param message string
---@return any never
function runtime.raise(message)
  local source = native.caller()
  error(source and source .. ": " .. message or message, 0)
end

---@param map table
---@return any[]
function runtime.keys(map)
  local keys = {}
  for key in next, map do
    keys[#keys + 1] = tostring(key)
  end
  table.sort(keys)
  return keys
end

--- A shallow copy of `base` with `over` laid on it.
---@param base table
---@param over table?
---@return table
function runtime.extend(base, over)
  local joined = {}
  for key, value in next, base do
    joined[key] = value
  end
  for key, value in next, over or {} do
    joined[key] = value
  end
  return joined
end

--- The kind of a value as messages name it; opaque values tell their own.
---@param value any
---@return string
function runtime.kind(value)
  local kind = type(value)
  if kind == "userdata" then
    return native.kind(value)
  end
  local metatable = kind == "table" and getmetatable(value)
  return type(metatable) == "table" and metatable.kind or kind
end

--- Runs `body` with some of the scope replaced.
---@param changes table
---@param body function
---@return any ...
function runtime.within(changes, body, ...)
  local outer = runtime.scope
  runtime.scope = runtime.extend(outer, changes)
  local _ <close> = setmetatable({}, {
    __close = function()
      runtime.scope = outer
    end,
  })
  return body(...)
end

--- Refuses what would let `pcall` seem to catch a failure on the host.
---@param what string
function runtime.forbid_under_pcall(what)
  if runtime.scope.in_pcall then
    local advice = " cannot run under pcall, which never sees a host's failure; use try(body, { rescue = f })"
    runtime.misuse = (native.caller() or "?") .. ": " .. what .. advice
    error(runtime.misuse, 0)
  end
end

for _, name in ipairs { "pcall", "xpcall" } do
  local protected_call = _G[name]
  _G[name] = function(...)
    local results = table.pack(runtime.within({ in_pcall = true }, protected_call, ...))
    if runtime.misuse then
      error(runtime.misuse, 0)
    end
    return table.unpack(results, 1, results.n)
  end
end

_G.print = function(...)
  local words = table.pack(...)
  for index = 1, words.n do
    words[index] = runtime.kind(words[index]) == "secret" and "(secret)" or tostring(words[index])
  end
  native.print(table.concat(words, "\t"))
end

---@param message any
---@return string
local function message_text(message)
  return runtime.kind(message) == "secret" and "(secret)" or tostring(message)
end

---@param message string
function runtime.globals.warn(message)
  native.warn((native.caller() or "?") .. ": " .. message_text(message))
end
-- Lua has a `warn` of its own, which would hide this one.
_G.warn = runtime.globals.warn

---@param message string
function runtime.globals.fail(message)
  runtime.forbid_under_pcall("fail")
  if not runtime.joining then
    runtime.ask("fail", (native.caller() or "?") .. ": " .. message_text(message or "the script called fail"))
  end
end

--- The whole life of a script's coroutine.
---@param script function
function runtime.main(script)
  script()
  runtime.ask("end_of_script")
  runtime.globals.flush_handlers()
  runtime.ask("finish", runtime.handler_names())
end
