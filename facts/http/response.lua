local exchange = require "deploy.http.exchange"

-- Lua's types for those of `exchange.OPTIONS`.
local TYPES = { path = "string", secret = "string", seconds = "number" }

---@param options table
local function check_types(options)
  for name, value in pairs(options) do
    local wanted = (exchange.OPTIONS[name] or refuse(("`options` has no field `%s`"):format(name)))[1]
    if type(value) ~= (TYPES[wanted] or wanted) and not (wanted == "secret" and secret.is(value)) then
      refuse(("`%s` must be a %s"):format(name, TYPES[wanted] or wanted))
    end
  end
end

return fact {
  summary = "What the host gets for a GET: the `status_code`, whatever it is, the `headers`, `body` and `json`.",
  details = "They are as in the result of `http.request`. It is sent in a plan too, and again after any change, so "
    .. "the address must only read. To get no answer is an error.",
  example = [[local index = "http://localhost:9200/logs"
if host:get(facts.http.response(index)).status_code == 404 then
  http.request { url = index, method = "PUT" }
end]],
  returns = "{ status_code: integer, headers: table<string, string>, body: string, json: any }",
  args = {
    { "secret", name = "url", required = true, doc = "An http or https address." },
    {
      "table",
      name = "options",
      doc = "Those of `http.request` for headers, the login, the connection and `timeout`.",
    },
  },
  requires = "curl",
  volatile = true,
  private = true,
  success_codes = {},
  command = function(url, options)
    check_types(options or {})
    exchange.check(url, options or {})
    return exchange.command(url, options or {}, { method = "GET", statuses = "*", follows = true })
  end,
  parse = function(out)
    if out.exit_code ~= 0 then
      -- An earlier operation may yet start the server.
      missing("the request failed: " .. out.stderr:gsub("%s+$", ""))
    end
    local status_code, headers = exchange.head(out)
    return { status_code = status_code, headers = headers, body = out.stdout, json = exchange.json(out) }
  end,
}
