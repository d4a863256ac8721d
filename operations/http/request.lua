local exchange = require "deploy.http.exchange"

local READS = { GET = true, HEAD = true, OPTIONS = true }
-- Some servers refuse these without a length, so they have an empty body at least.
local SENDS = { POST = true, PUT = true, PATCH = true }

---@param args table
---@return string statuses
---@return boolean names_redirect
local function wanted_statuses(args)
  if args.status and #args.status == 1 and args.status[1] == "any" then
    return "*", false
  end
  local codes = args.status or { "2??" }
  for _, code in ipairs(args.status or {}) do
    if not tostring(code):find("^[2-5]%d%d$") then
      refuse("`status` takes codes from 200 to 599, such as 201 or { 200, 404 }")
    end
  end
  local statuses = codes[1] and table.concat(codes, " ") or refuse("`status` is an empty list")
  return statuses, regex.test([[\b30[1-378]\b]], statuses)
end

--- Makes `json` the body, with its type unless `headers` has one.
---@param args table
local function encode_json(args)
  args.body, args.headers = json.encode(args.json), args.headers or {}
  for name in pairs(args.headers) do
    if name:lower() == "content-type" then
      return
    end
  end
  args.headers["Content-Type"] = "application/json"
end

---@param read fun(out: Output): any
---@return fun(args: table, seen: table, out: Output?): any
local function from_output(read)
  return function(_, _, out)
    return out and read(out)
  end
end

return operation {
  summary = "Send an HTTP request from the host, with curl.",
  details = "A run sends it once, and a plan never does; `facts.http.response` reads in a plan too. GET, HEAD and "
    .. "OPTIONS are `executed-unchanged`, and any other method counts as changed, unless `_changed_if` or `_watch` can "
    .. "tell. The result has `status_code`, `headers` by their names in lower case, `body`, and `json` if the body is "
    .. "JSON. For `_until` and `_changed_if` the body is `out.stdout`. A GET or HEAD without a body follows redirects, "
    .. "unless `status` names one; headers and logins do not follow to another server. The address, headers and body "
    .. "stay out of process lists. A failure shows the end of the response's body.",
  example = [[local release = http.request {
  url = "https://ci.example/api/releases",
  method = "POST",
  headers = { Authorization = "Bearer " .. secret.env "CI_TOKEN" },
  json = { host = host.name },
  status = 201,
}
print(release.json.id)]],
  subject = "url",
  args = merge(exchange.OPTIONS, {
    url = { "secret", required = true, doc = "An http or https address." },
    method = { "string", doc = "GET by default. With `body` or `json` it must be given." },
    body = { "content", doc = "The bytes to send. Without a Content-Type in `headers`, they are called a form." },
    json = { "any", doc = "A value to send as JSON, in place of `body`. It may hold secrets." },
    status = { "list", doc = "The codes that are a success; by default 200 to 299. `any` takes all." },
    follow_redirects = {
      "boolean",
      doc = "Whether to follow them, whatever the method. Only 307 and 308 keep a method and a body, and only on the "
        .. "same server; any other leads to a GET.",
    },
  }),
  prepare = function(args)
    exchange.check(args.url, args)
    if args.body and args.json ~= nil then
      refuse("give `body` or `json`, not both")
    elseif type(args.json) == "string" or secret.is(args.json) then
      refuse("`json` takes a table; text that is JSON already goes in `body`, with a Content-Type in `headers`")
    elseif args.json ~= nil then
      encode_json(args)
    end
    local method = (args.method or "GET"):upper()
    if not method:find("^%a[%a_-]*$") then
      refuse("`method` is a word such as GET, POST or DELETE")
    elseif args.body and not args.method then
      refuse('a request with a body needs a `method`, such as "POST"')
    elseif args.body and method == "HEAD" then
      refuse("a HEAD request has no body")
    end
    local statuses, names_redirect = wanted_statuses(args)
    local follows = args.follow_redirects
    if follows == nil then
      follows = (method == "GET" or method == "HEAD") and not args.body and not names_redirect
    end
    args.request = {
      method = method,
      body = args.body or SENDS[method] and "" or nil,
      statuses = statuses,
      follows = follows,
    }
  end,
  observe = function()
    return { curl = facts.server.which("curl") }
  end,
  plan = function(args, seen)
    local _ = seen.curl or missing("curl is not installed")
    local method, command = args.request.method, exchange.command(args.url, args, args.request)
    local target = method .. " " .. (secret.is(args.url) and "a secret address" or args.url)
    if not READS[method] then
      return change.run { target = target, run = command }
    end
    command.writes = {}
    return change.run {
      target = target,
      reason = method .. " only reads",
      maybe = method .. " only reads, and a plan sends no request",
      run = command,
      stale = {},
      changed_if = function()
        return false
      end,
    }
  end,
  results = {
    status_code = from_output(function(out)
      return (exchange.head(out))
    end),
    headers = from_output(function(out)
      return select(2, exchange.head(out))
    end),
    body = from_output(function(out)
      return out.stdout
    end),
    json = from_output(exchange.json),
  },
}
