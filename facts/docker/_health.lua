-- Reading how containers fare.
local health = {}

--- Shell text that defines `health CONTAINER`.
--- The log's two streams must stay in order, and apart from the engine's own errors.
health.FUNCTION = [[health() {
  format='{{.State.Status}} {{.State.ExitCode}} {{.State.OOMKilled}} {{.RestartCount}} {{json .State.StartedAt}}'
  state=$("$engine" container inspect --format "$format" "$1") || return
  printf '%s\n' "$state"
  case $state in 'running '*' false 0 '*) return 0;; esac
  "$engine" logs --timestamps --tail 200 "$1" 2>&1 || true
}
]]

---@param text string What `health` printed.
---@return table|false
function health.parse(text)
  local state, code, oom, restarts, started, log = text:match('^(%S+) (%S+) (%S+) (%d+) "([^\n]*)"\n(.*)$')
  return state ~= nil
    and {
      state = state,
      exit_code = tonumber(code),
      out_of_memory = oom == "true",
      restarts = tonumber(restarts),
      started = started,
      log = log,
    }
end

return health
