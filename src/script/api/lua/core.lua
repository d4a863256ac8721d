-- What every part of the script API shares: the queue, the scope, errors and the way to the engine.

---@class Settings
---@field on string?
---@field create_only string[]?
---@field dry_run boolean
---@field no_log boolean
---@field tags string[]
---@field notified string[] The names of the handlers.
---@field method "sudo"|"doas"|"su"|nil By which it becomes another user.
---@field with fun(self: Settings, owner: string, common: table): Settings
---@field without_notify fun(self: Settings): Settings

---@class Block
---@field kind "with"|"role"|"stage"|"handler"|"try"|"guarded"|"owned"|"removal"
---@field name string?
---@field declaration integer? Of a handler.
---@field is_only boolean? The handler has no other declaration.
---@field is_rescued boolean? Of a `try`.
---@field has_always boolean? Of a `try`.
---@field clause "rescue"|"always"|nil Of a `try`, unless it is the body.
---@field has_revert boolean? Of `guarded`.
---@field adopts boolean? Of `owned`.
---@field is_cut_short boolean? A failure has ended a part of it.
---@field outer Block?
---@field depth integer?

---@class Scope
---@field settings Settings The common arguments of the host's data and the enclosing blocks.
---@field block Block? The innermost.
---@field is_skipped boolean? The `_if` of one of those said no.
---@field sources string[]? For a call that is made from data, its line and those that lead to it.
---@field folder string Where relative `src` paths start.
---@field other_folder string|false|nil A role's folder of the same name as its file, tried first.
---@field role_args table?
---@field waits_on string? The line whose unknown result decides whether the calls here run.
---@field is_conditional boolean? The next run may leave out the calls here.
---@field is_needed boolean? It cleans up after a call that `--tags` selected.
---@field failure string? The first that an enclosing `rescue` or `always` is dealing with.
---@field is_left_over boolean? It is a handler that only the removals of `owned` blocks still notify.
---@field step integer[]? For a front end, where it is in a document that all hosts follow.
---@field in_pcall boolean?

---@class Runtime
---@field native table<string, any> Functions and values from Rust.
---@field globals table<string, any> What scripts see.
---@field authoring table<string, any> What operation and fact files see besides.
local runtime = ...
local native = runtime.native
local entries, getmetatable, type = native.lazy.entries, native.lazy.getmetatable, type

local DEEPEST_BLOCK = 200

--- Every call made so far, in order. The engine takes those that it has not seen.
---@type QueuedCall[]
runtime.calls = {}

---@type Scope
runtime.scope = { settings = native.host_settings, folder = native.folder }

--- What counts towards the limits on calls, their text and blocks.
runtime.used = { calls = 0, bytes = 0, blocks = 0 }

--- Hands a request to the engine, which first settles every call above it.
runtime.ask = native.coroutine.yield

--- The user's line, as "file:line".
---@return string
function runtime.source()
  return runtime.scope.sources and runtime.scope.sources[1] or native.caller() or "?:0"
end

--- Stops with an error at the user's line.
---@param message string
---@return any never
function runtime.raise(message)
  local source = runtime.scope.sources and runtime.source() or native.caller()
  error(source and source .. ": " .. message or message, 0)
end

---@param map table
---@return any[]
function runtime.keys(map)
  local keys = {}
  for key in entries(map) do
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
  for key, value in entries(base) do
    joined[key] = value
  end
  if over then
    for key, value in entries(over) do
      joined[key] = value
    end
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

local leaving = {
  __close = function(self)
    runtime.scope = self[1]
  end,
}

--- Runs `body` with some of the scope replaced.
---@param changes table
---@param body function
---@return any ...
function runtime.within(changes, body, ...)
  local _ <close> = setmetatable({ runtime.scope }, leaving)
  runtime.scope = runtime.extend(runtime.scope, changes)
  return body(...)
end

--- Makes `block` one inside the present one, for a scope.
---@param block Block
---@return Block
function runtime.inner_block(block)
  block.outer = runtime.scope.block
  block.depth = block.outer and block.outer.depth + 1 or 1
  if block.depth > DEEPEST_BLOCK then
    runtime.raise(("blocks are nested more than %d deep; look for a role that calls itself"):format(DEEPEST_BLOCK))
  end
  return block
end

--- Whether an enclosing block is of one of these kinds.
---@param ... string
---@return boolean
function runtime.is_inside(...)
  local block = runtime.scope.block
  while block and not runtime.contains({ ... }, block.kind) do
    block = block.outer
  end
  return block ~= nil
end

--- Whether this is an undo, which does nothing that stands outside a handler.
---@return boolean
function runtime.is_outside_undo()
  return native.only_handlers and not runtime.is_inside "handler"
end

--- Refuses what would let `pcall` seem to catch a failure on the host.
---@param what string
function runtime.forbid_under_pcall(what)
  if runtime.scope.in_pcall then
    local advice = " cannot run under pcall, which never sees a host's failure; use try(body, { rescue = f })"
    runtime.misuse = runtime.source() .. ": " .. what .. advice
    error(runtime.misuse, 0)
  end
end

--- Lua's own, for built-in code that makes calls under it.
runtime.pcall = pcall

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
  native.warn(runtime.source() .. ": " .. message_text(message))
end
-- Lua has a `warn` of its own, which would hide this one.
_G.warn = runtime.globals.warn

---@param message string
function runtime.globals.fail(message)
  runtime.forbid_under_pcall("fail")
  if not (runtime.joining or runtime.is_outside_undo()) then
    runtime.ask("fail", runtime.source() .. ": " .. message_text(message or "the script called fail"))
  end
end

--- The whole life of a script's coroutine.
---@param script function
function runtime.main(script)
  script()
  runtime.prune_at_end(runtime.ask("end_of_script") or {})
  runtime.globals.flush_handlers()
  runtime.ask("finish", runtime.handler_names())
end

local outermost_scope = runtime.scope

--- The whole life of a coroutine that cleans up after the script has stopped.
---@param body function
function runtime.clean_up(body, ...)
  runtime.scope, runtime.used = outermost_scope, { calls = 0, bytes = 0, blocks = 0 }
  runtime.attempts, runtime.failure, runtime.misuse = nil, nil, nil
  body(...)
  runtime.ask("end_of_clean_up")
end
