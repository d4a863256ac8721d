-- `owned`: a block whose host remembers what it made, and removes what it no longer declares.

---@class Runtime
local runtime = ...
local native, raise = runtime.native, runtime.raise

local FIELDS = { adopt = { "boolean" } }
runtime.owned_fields = FIELDS

---@class OwnedBlock
---@field source string
---@field scope Scope? Inside it, once it has ended.

---@type table<string, OwnedBlock>
local blocks = {}

--- What the engine says of a resource that is to be removed.
---@class Removal
---@field block string
---@field key string
---@field kind string
---@field label string
---@field args table
---@field pending table?
---@field declared string[]? The ids of its kind that the script declares. Only the first of each kind has them.
---@field privilege table[]
---@field handlers { name: string, count: integer, notified: integer[] }[]

---@param scope Scope
---@param name string
---@return boolean
local function is_in_block(scope, name)
  local around = scope.block
  while around and not (around.kind == "owned" and around.name == name) do
    around = around.outer
  end
  return around ~= nil
end

--- The declarations that the block makes or still notifies, so that no reload is lost. If it notifies none, all.
---@param removal Removal
---@return Handler[]
local function handlers_of(removal)
  local handlers = {}
  for _, handler in ipairs(removal.handlers) do
    local declared, declarations = runtime.declarations_of(handler.name), {}
    for number = 0, math.max(handler.count, #declared) - 1 do
      local is_own = declared[number + 1] and is_in_block(declared[number + 1].scope, removal.block)
      local is_owed = is_own or not handler.notified[1] or runtime.contains(handler.notified, number)
      declarations[#declarations + 1] = is_owed and number or nil
    end
    if not declarations[1] then
      local message = "%s: removing %s would notify the handler %q, which the script no longer declares"
      native.warn(message:format(runtime.source(), removal.label, handler.name))
    end
    for _, declaration in ipairs(declarations) do
      handlers[#handlers + 1] = runtime.handler_of(handler.name, declaration)
    end
  end
  return handlers
end

--- Whether no line notifies the handler any longer, so that what it restarts may have been removed. The removals
--- themselves cannot tell, since the handler may be owed since an earlier run.
---@param handler string
---@return boolean
function runtime.is_left_over(handler)
  for _, call in ipairs(next(blocks) and runtime.calls or {}) do
    if runtime.contains(call.settings.notified, handler) and (call.block or {}).kind ~= "removal" then
      return false
    end
  end
  return next(blocks) ~= nil
end

--- The record comes from the host, so it chooses only among the definitions that remove things.
---@param removal Removal
---@return Operation definition
---@return table args
---@return Settings
local function check_record(removal)
  local definition, settings = runtime.definition("owned", removal.kind), runtime.scope.settings
  local args = runtime.check_call(removal.kind, definition.args or {}, removal.args, {})
  runtime.complete(removal.kind, definition.args or {}, runtime.extend(args))
  for _, layer in ipairs(removal.privilege) do
    local specs = {}
    for _, name in ipairs { "_sudo", "_sudo_user", "_doas", "_doas_user", "_su_user" } do
      specs[name] = runtime.common_arguments[name]
    end
    settings = settings:with("owned", (runtime.check_call("owned", specs, layer, {})))
  end
  return definition, args, settings
end

---@param removal Removal
---@param kind { alike: table[], declared: string[]? } What all of its kind that are removed here share.
---@param list_following fun(): table[]
local function remove(removal, kind, list_following)
  local is_usable, definition, args, settings = pcall(check_record, removal)
  if not is_usable then
    local message =
      "the record of %s on %s cannot be used (%s); to let it go, remove owned/%s from the host's state folder"
    local why = tostring(definition):gsub("^.-:%d+: ", "")
    raise(message:format(removal.label, native.host_name, why, removal.key))
  end
  local specs, handlers = definition.args or {}, handlers_of(removal)
  args.pending, args.alike = specs.pending and removal.pending, specs.alike and kind.alike
  args.following, args.declared = specs.following and list_following(), specs.declared and kind.declared
  args.name, args._notify, args._run_once = "remove " .. removal.label, handlers[1] and handlers, false
  local changes = { block = runtime.inner_block { kind = "removal", name = removal.key }, settings = settings }
  runtime.within(changes, runtime.declare, "owned." .. removal.kind, definition, args)
end

--- The `args` of the removals right after this one that differ from it in nothing else. If one command took any
--- other, that one's handlers would not be notified.
---@param removals Removal[]
---@param first integer
---@return table[]
local function following(removals, first)
  local list, terms = {}, nil
  for index = first, #removals do
    local removal = removals[index]
    local its = json.encode { removal.block, removal.kind, removal.privilege, removal.handlers }
    if terms and its ~= terms then
      break
    end
    list[#list + 1], terms = terms and removal.args, its
  end
  return list
end

--- Puts each off until the kinds in its `after` are done. A user may well be newer than the service that runs as it.
---@param removals Removal[] Latest first.
---@return Removal[]
local function in_order(removals)
  local left, after, waiting, ordered = {}, {}, {}, {}
  for _, removal in ipairs(removals) do
    local is_known, definition = pcall(runtime.definition, "owned", removal.kind)
    left[removal.kind], after[removal.kind] = (left[removal.kind] or 0) + 1, is_known and definition.after or {}
  end
  ---@return integer?
  local function first_ready()
    for index, removal in ipairs(waiting) do
      local is_ready = true
      for _, kind in ipairs(after[removal.kind]) do
        is_ready = is_ready and (left[kind] or 0) == 0
      end
      if is_ready then
        return index
      end
    end
  end
  for _, removal in ipairs(removals) do
    waiting[#waiting + 1] = removal
    for index in first_ready do
      local ready = table.remove(waiting, index)
      ordered[#ordered + 1], left[ready.kind] = ready, left[ready.kind] - 1
    end
  end
  return table.move(waiting, 1, #waiting, #ordered + 1, ordered)
end

---@param due Removal[]
local function prune(due)
  local by_kind, removals = {}, in_order(due)
  for _, removal in ipairs(removals) do
    by_kind[removal.kind] = by_kind[removal.kind] or { alike = {}, declared = removal.declared }
    table.insert(by_kind[removal.kind].alike, removal.args)
  end
  for index, removal in ipairs(removals) do
    runtime.within(assert(blocks[removal.block].scope), remove, removal, by_kind[removal.kind], function()
      return following(removals, index)
    end)
  end
end

--- For a script whose plan ended early. A rollout or a guard is over by now, so nothing of theirs is removed.
---@param due { removals: Removal[]?, is_trial: boolean? }
function runtime.prune_at_end(due)
  local unprotected = {}
  for _, removal in ipairs(due.removals or {}) do
    local block = blocks[removal.block]
    if not due.is_trial and runtime.within(assert(block.scope), runtime.is_inside, "stage", "guarded") then
      local message = "%s: %s is no longer declared, but stays on %s: a block in a stage or in `guarded` removes "
        .. "things only if the plan can follow the script to its end"
      native.warn(message:format(block.source, removal.label, native.host_name))
    else
      unprotected[#unprotected + 1] = removal
    end
  end
  prune(unprotected)
end

--- Whether all of a block's calls were selected and none has failed, and in a plan the line that may yet fail.
---@param first integer
---@return boolean is_whole
---@return string? waits_on
local function judge(first)
  local waits_on
  for index = first, #runtime.calls do
    local call = runtime.calls[index]
    local failed = ((call.same_as or call).outcome or {}).failed
    if call.no_step == "not selected" or failed == true then
      return false
    end
    waits_on = runtime.kind(failed) == "unknown" and call.sources[1] or waits_on
  end
  return true, waits_on
end

---@param name string
---@param first integer
---@param block Block
local function finish(name, first, block)
  local scope = runtime.scope
  if scope.is_skipped or runtime.joining or not native.is_selected(scope.settings, false) then
    return
  end
  runtime.ask("settle")
  local is_whole, waits_on = judge(first)
  if is_whole and not block.is_cut_short then
    blocks[name].scope = runtime.extend(scope, { sources = scope.sources or native.callers(), waits_on = waits_on })
    prune(runtime.ask("end_of_owned", name, native.count_answers()) or {})
  end
end

---@param name string
---@param options table|function
---@param body function?
---@return Result
function runtime.globals.owned(name, options, body)
  if body == nil and type(options) == "function" then
    body = options
    options = {}
  end
  if type(name) ~= "string" or name == "" or name:find("%c") or type(body) ~= "function" then
    raise('write owned("shop sites", function() ... end)')
  end
  ---@cast body function
  runtime.forbid_under_pcall("owned")
  local terms, common = runtime.check_call("owned", FIELDS, options, runtime.common_arguments)
  if blocks[name] then
    local advice = "a host remembers it by name, so choose another, as by adding the name of the app"
    raise(("the block %q is already declared at %s; %s"):format(name, blocks[name].source, advice))
  elseif runtime.is_inside "handler" then
    raise("owned cannot be inside a handler")
  elseif runtime.inner_settings("owned", common).on then
    raise("owned is about the host that runs the script, so it cannot be used with `_on`")
  end
  blocks[name] = { source = runtime.source() }
  local first = #runtime.calls + 1
  return runtime.globals.with(common, function()
    local block = runtime.inner_block { kind = "owned", name = name, adopts = terms.adopt }
    runtime.within({ block = block }, body)
    finish(name, first, block)
  end)
end
