-- `with`, `role`, `try` and `stage`.

---@class Runtime
local runtime = ...
local native, globals, raise = runtime.native, runtime.globals, runtime.raise

local MOST_WAITING_BLOCKS = 20000

--- These blocks give the engine a turn, so a loop of them never reaches the limit on time in Lua.
local function count_waiting_block()
  runtime.used.blocks = runtime.used.blocks + 1
  if runtime.used.blocks > MOST_WAITING_BLOCKS then
    raise(("more than %d blocks of try and stage; look for a loop that never ends"):format(MOST_WAITING_BLOCKS))
  end
end

---@param usage string
---@param body any
local function need_function(usage, body)
  if type(body) ~= "function" then
    raise("write " .. usage)
  end
end

--- Runs `body` under further common arguments, and gives one result for all that it declares.
---@param owner string
---@param common table
---@param changes table Other changes to the scope.
---@param body function
---@return Result
local function block(owner, common, changes, body, ...)
  changes.settings = runtime.inner_settings(owner, common)
  changes.is_skipped = common._if and not common._if() or nil
  local first = #runtime.calls + 1
  runtime.within(changes, body, ...)
  return runtime.block_result(first)
end

---@param given table
---@param body function
---@return Result
function globals.with(given, body)
  need_function("with({ _sudo = true }, function() ... end)", body)
  local _, common = runtime.check_call("with", {}, given, runtime.common_arguments)
  return block("with", common, { block = runtime.inner_block { kind = "with" } }, body)
end

local ROLE_FIELDS = {
  name = { "string" },
  summary = { "string" },
  details = { "string" },
  example = { "string" },
  args = { "table" },
  run = { "function", required = true },
}
runtime.role_fields = ROLE_FIELDS

---@param declared table
---@return table role It is called as an operation is.
function globals.role(declared)
  local role = runtime.complete("role", ROLE_FIELDS, (runtime.check_call("role", ROLE_FIELDS, declared, {})))
  local file = (native.caller() or ""):gsub(":%d+$", "")
  local folder, stem = file:match("^(.-)/?([^/]*)%.lua$")
  folder, stem = folder or "", stem or "role"
  role.name = role.name or (stem == "init" and folder:match("([^/]+)$")) or stem
  role.folder = folder:sub(1, 1) == "/" and folder or native.folder .. (folder == "" and "" or "/" .. folder)
  -- `roles/web.lua` may keep its files in `roles/web/`.
  local own_folder = controller.stat(role.folder .. "/" .. stem)
  role.other_folder = own_folder and own_folder.type == "directory" and role.folder .. "/" .. stem or nil
  native.check_argument_fields(role.args)
  role.args = role.args or {}
  local owner = "role " .. role.name
  return setmetatable({}, {
    kind = "role",
    role = role,
    __call = function(_, given)
      local args, common = runtime.check_call(owner, role.args, given, runtime.common_arguments)
      local data = globals.host.data[role.name]
      if runtime.kind(data) == "table" then
        args = runtime.extend(runtime.check_call("host.data." .. role.name, role.args, data, {}), args)
      end
      local place = { folder = role.folder, other_folder = role.other_folder or false, role_args = args }
      runtime.within(place, runtime.complete, owner, role.args, args)
      place.block = runtime.inner_block { kind = "role", name = role.name }
      return block(owner, common, place, role.run, args)
    end,
  })
end

--- Runs `body` in a coroutine of its own, which is dropped if the host fails.
---@param inner Block
---@param body function
---@return string? failure
function runtime.attempt(inner, body, ...)
  local changes = { block = runtime.inner_block(inner) }
  local threads, scope = native.coroutine, runtime.scope
  local thread = threads.create(function(...)
    runtime.within(changes, body, ...)
    runtime.ask("settle")
  end)
  local answer = table.pack(...)
  while true do
    local request = table.pack(threads.resume(thread, table.unpack(answer, 1, answer.n)))
    if not request[1] then
      error(request[2], 0)
    elseif threads.status(thread) == "dead" then
      return nil
    end
    runtime.attempts = (runtime.attempts or 0) + 1
    local is_innermost = runtime.attempts == 1
    answer = table.pack(runtime.ask(table.unpack(request, 2, request.n)))
    runtime.attempts = runtime.attempts - 1
    if runtime.failure and is_innermost then
      local failure = runtime.failure
      runtime.scope, runtime.failure = scope, nil
      local around = scope.block
      while around do
        around.is_cut_short, around = true, around.outer
      end
      return failure
    end
  end
end

--- Has the changes from call `first` on checked again, while the block around them can still answer a failure.
---@param first integer
function runtime.recheck(first)
  local around = runtime.scope.block
  while around and not around.is_rescued do
    around = around.outer
  end
  runtime.ask("recheck", first, around ~= nil)
end

local TRY_FIELDS = { rescue = { "function" }, always = { "function" } }
runtime.try_fields = TRY_FIELDS

--- The `rescue` and `always` clauses that the script has passed.
---@type { body: function, scope: Scope }[]
runtime.recoveries = {}

---@param first integer
---@return boolean
local function has_selected_call(first)
  for index = first, #runtime.calls do
    if runtime.calls[index].no_step ~= "not selected" then
      return true
    end
  end
  return false
end

--- If `body` stops the script, the engine still reports `failure`.
---@param failure string?
---@param body function
---@return string? failure That of `body`.
local function dealing_with(failure, body, ...)
  return runtime.within({ failure = runtime.scope.failure or failure }, body, ...)
end

--- Runs an `always` that the engine counts as started.
---@param always function
---@return string? failure
local function run_always(always)
  local failure = runtime.attempt({ kind = "try", clause = "always" }, always)
  runtime.ask("end_of_always", failure)
  return failure
end

--- Enters a `try`, and gives the engine what runs its `always` if the script stops before it comes to that.
---@param always function
---@param first integer The index of the body's first call.
local function enter_with_always(always, first)
  local scope = runtime.scope
  runtime.ask("try", native.definition_of(always) or runtime.source(), runtime.is_inside "guarded", function()
    runtime.scope = runtime.extend(scope, { is_needed = has_selected_call(first) or nil })
    -- The script has stopped, so no `rescue` further out takes a failure.
    local outer = scope.block
    while outer do
      outer.is_rescued, outer = false, outer.outer
    end
    run_always(always)
  end)
end

---@param body function
---@param clauses { rescue: fun(message: string)?, always: function? }
---@return Result
function globals.try(body, clauses)
  need_function("try(function() ... end, { rescue = function(message) ... end, always = function() ... end })", body)
  runtime.forbid_under_pcall("try")
  count_waiting_block()
  clauses = runtime.check_call("try", TRY_FIELDS, clauses, {})
  local first, has_always = #runtime.calls + 1, clauses.always ~= nil
  if has_always then
    enter_with_always(clauses.always, first)
  else
    runtime.ask("settle")
  end
  local failure = runtime.attempt({ kind = "try", is_rescued = clauses.rescue ~= nil, has_always = has_always }, body)
  if clauses.rescue then
    local later = dealing_with(failure, runtime.attempt, { kind = "try", is_rescued = true }, runtime.recheck, first)
    failure = failure or later
    -- Whether the `rescue` runs is a branch on a result.
    local subject = (runtime.calls[first] or {}).subject or ""
    failure = runtime.answer("try " .. subject, failure ~= nil) and (failure or "the failure") or nil
  end
  runtime.within({ is_needed = has_selected_call(first) or nil }, function()
    for _, clause in ipairs { "rescue", "always" } do
      runtime.recoveries[#runtime.recoveries + 1] = clauses[clause]
        and { body = clauses[clause], scope = runtime.scope }
    end
    if failure and clauses.rescue then
      local rescue = { kind = "try", clause = "rescue", has_always = has_always }
      failure = dealing_with(failure, runtime.attempt, rescue, clauses.rescue, failure)
    end
    if has_always then
      dealing_with(failure, runtime.ask, "always")
      local later = dealing_with(failure, run_always, clauses.always)
      failure = failure or later
    end
  end)
  if failure then
    runtime.ask("fail", failure)
  end
  return runtime.block_result(first)
end

local STAGE_FIELDS = {
  hosts = { "list" },
  serial = { "list" },
  max_fail = { "integer|string" },
  reload_inventory = { "boolean" },
}
runtime.stage_fields = STAGE_FIELDS

--- The starts and ends of stages that the script has passed.
runtime.boundaries = 0

---@param name string
---@param options table|function
---@param body function?
---@param members Data? The names of its hosts, in their order. `hosts` then only tells one such list from another.
---@return Result
function runtime.stage(name, options, body, members)
  if body == nil and type(options) == "function" then
    body = options
    options = {}
  end
  need_function('stage("name", { hosts = "web" }, function() ... end)', type(name) == "string" and body)
  runtime.forbid_under_pcall("stage")
  count_waiting_block()
  if runtime.is_inside("stage", "handler", "try", "guarded") then
    raise("a stage cannot be inside a stage, a handler, try or guarded")
  end
  options = runtime.check_call("stage", STAGE_FIELDS, options, {})
  if options.serial and runtime.is_inside "owned" then
    local why = "whose removals and their handlers would run on all hosts at once"
    raise(("a stage with `serial` cannot be inside owned, %s; put owned inside the stage"):format(why))
  end
  options.reload_inventory = not native.only_handlers and options.reload_inventory or nil
  local first = #runtime.calls + 1
  local entry = runtime.ask("stage", name, options, runtime.source(), members)
  runtime.boundaries = runtime.boundaries + 1
  if entry.is_inside then
    runtime.within({ block = runtime.inner_block { kind = "stage", name = name } }, function()
      assert(body)()
      runtime.flush_notified(1)
    end)
  end
  runtime.ask("end_of_stage")
  runtime.boundaries = runtime.boundaries + 1
  runtime.below_reload = runtime.below_reload or (options.reload_inventory and native.planning and not runtime.joining)
  runtime.joining = runtime.joining and not entry.joins_below
  return runtime.block_result(first)
end

---@param name string
---@param options table|function
---@param body function?
---@return Result
function globals.stage(name, options, body)
  return runtime.stage(name, options, body)
end
