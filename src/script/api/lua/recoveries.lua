-- Lists the calls of the `rescue` and `always` clauses for a saved plan. The script has ended by then, so
-- what a clause does to its variables alters no plan.

---@class Runtime
local runtime = ...
local native = runtime.native

--- No call gets a result here, so a loop on one never ends.
local MOST_REQUESTS = 200
local NEED_NO_ANSWER = {
  "settle",
  "try",
  "always",
  "end_of_always",
  "recheck",
  "handler_done",
  "guard",
  "end_of_guard",
  "end_of_owned",
  "refresh",
  "reconnect",
}

native.warn = function() end
native.print = native.warn

--- Follows `body` until it ends, raises an error or needs a host. Each handler that it asks about is due once.
---@param body function
local function follow(body, ...)
  local threads, scope, have_run = native.coroutine, runtime.scope, {}
  local thread, answer = threads.create(body), table.pack(...)
  for _ = 1, MOST_REQUESTS do
    local is_alive, request, name, count = threads.resume(thread, table.unpack(answer, 1, answer.n))
    if not is_alive or threads.status(thread) == "dead" then
      break
    elseif request == "handler_due" then
      local due = {}
      for declaration = 1, have_run[name] and 0 or count do
        due[declaration] = { declaration = declaration - 1 }
      end
      have_run[name], answer = true, table.pack(due)
    elseif runtime.contains(NEED_NO_ANSWER, request) then
      answer = table.pack()
    else
      break
    end
  end
  runtime.scope = scope
end

function runtime.follow_recoveries()
  local first = #runtime.calls + 1
  for _, clause in ipairs(runtime.recoveries) do
    runtime.scope = clause.scope
    follow(clause.body, "the failure")
  end
  follow(runtime.flush_notified, first)
end
