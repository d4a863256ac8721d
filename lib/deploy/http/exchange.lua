-- One request with curl, and its response, for `http.request` and `facts.http.response`.
local address = require "deploy.commands.address"
local redirects = require "deploy.http.redirects"
local settings = require "deploy.http.settings"

local exchange = {}

--- The arguments that describe a request whatever its method.
---@type table<string, Argument>
exchange.OPTIONS = {
  headers = { "table", doc = "Request headers by name. Values may be secrets." },
  user = { "string", doc = "The name for basic authentication." },
  password = { "secret", doc = "Its password." },
  await_challenge = { "boolean", doc = "Log in only after a 401, in the way that it asks for, such as Digest." },
  client_cert = { "path", doc = "A file on the host with the certificate to show, and perhaps its key." },
  client_key = { "path", doc = "That key, if it has a file of its own." },
  unix_socket = { "path", doc = "Connect to this socket, in place of the address's server." },
  ca_file = { "path", doc = "A file on the host with the certificates to trust, in place of the system's." },
  insecure = { "boolean", doc = "Accept any certificate." },
  timeout = { "seconds", doc = "How long a request may take; by default 30." },
}

local DEFAULT_TIMEOUT = 30

-- Settings reach curl through a pipe on descriptor 3, which leaves its input to the body. -q leaves out ~/.curlrc,
-- which could make it repeat a request or hand headers on.
local FUNCTIONS = [[
run_tool() {
  if [ -n "$resends" ] && [ -n "$has_body" ]; then
    [ -n "$is_own" ] || { echo "a $method is not sent on to another server" >&2; return 1; }
    set -- "$@" --request "$method" ${DEPLOY_HAS_BODY:+--data-binary "@$work/sent"}
  fi
  { printf '%s\nurl = "%s"\n' "$private" "$url" |
    curl -q -sSLg --compressed --proto =http,https -K /dev/fd/3 -D "$work/head" -o "$got" -w '%{url_effective}' \
      "$@" 3<&0 <&4 >"$work/url"; } 4<&0
}
request() (
  private=$DEPLOY_SETTINGS is_own=yes
  run_tool "$@" --no-location
)
]]

-- A head may hold a session's cookie, so it is printed only after a success, whose output no report shows.
local SCRIPT = [[
ask=$1 statuses=$2 method=$3 resends=$4 url=$DEPLOY_URL private= next= is_own=
shift 4
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT PIPE TERM
got=$work/body
[ -z "$resends" ] || [ -z "$DEPLOY_HAS_BODY" ] || cat >"$work/sent" || exit
"$ask" "$@" || exit
read_head
[ "$method" = HEAD ] || [ ! -e "$got" ] || cat "$got" || exit
set -f
for wanted in $statuses; do
  case $status in $wanted)
    [ -z "$next" ] || printf 'redirected to %s\n' "$(cat "$work/url")" >&2
    cat "$work/head" >&2; exit
  esac
done
echo "the server answered with the status $status" >&2
case $status in
  30[1-378]) echo "this redirect is not followed; name its target in \`url\`, or its code in \`status\`" >&2
esac
[ -z "$next" ] || [ "$next" = "$(origin "$DEPLOY_URL")" ] ||
  echo "that was after a redirect to $next, which gets no headers or credentials" >&2
exit 1]]

---@param url string|Secret
---@return string
local function plain_url(url)
  return secret.reveal(url, address.EXAMPLE)
end

--- Refuses an address or `OPTIONS` that could not be sent as they are.
---@param url string|Secret
---@param options table
function exchange.check(url, options)
  settings.check_headers(options.headers)
  if not regex.test([[(?i)^https?://[^/?#\x00-\x20][^\x00-\x1f]*\z]], plain_url(url)) then
    refuse("`url` must be an address on one line that starts with http:// or https://")
  elseif (options.user == nil) ~= (options.password == nil) then
    refuse("`user` and `password` go together")
  elseif options.user and options.user:find(":") then
    refuse("`user` cannot hold a colon; the password goes in `password`")
  elseif options.user and secret.reveal(options.password):find("%c") then
    refuse("`password` holds a line break or another control character")
  elseif options.client_key and not options.client_cert then
    refuse("`client_key` needs `client_cert`")
  elseif options.timeout == 0 then
    refuse("`timeout` must be more than 0")
  end
end

---@class HttpRequest
---@field method string
---@field body any
---@field follows boolean Whether a redirect is followed.
---@field statuses string Shell patterns for the codes that are a success, with spaces between them.

--- It prints the body of the response, and its head as error output.
---@param url string|Secret
---@param options table See `OPTIONS`.
---@param request HttpRequest
---@return Command
function exchange.command(url, options, request)
  -- The method and the body are given anew for each redirect that keeps them.
  local resends = request.follows and request.method ~= "HEAD" and (request.body or request.method ~= "GET")
  local command = sh(
    FUNCTIONS .. redirects.functions("url") .. SCRIPT,
    request.follows and "download" or "request",
    request.statuses,
    request.method,
    resends and "yes" or "",
    "--max-time",
    ("%.3f"):format(options.timeout or DEFAULT_TIMEOUT)
  )
  for _, words in ipairs {
    request.method == "HEAD" and { "--head" } or not resends and { "--request", request.method } or {},
    request.body and not resends and { "--data-binary", "@-" } or {},
    options.ca_file and { "--cacert", options.ca_file } or {},
    options.client_cert and { "--cert", (options.client_cert:gsub("[:\\]", "\\%0")) } or {},
    options.client_key and { "--key", options.client_key } or {},
    options.unix_socket and { "--unix-socket", options.unix_socket } or {},
    options.await_challenge and { "--anyauth" } or {},
    options.insecure and { "--insecure" } or {},
  } do
    table.move(words, 1, #words, #command + 1, command)
  end
  local private = settings.headers(options.headers, "curl")
  if options.user then
    private = private .. "\n" .. settings.for_curl("user", options.user .. ":" .. secret.reveal(options.password))
  end
  local escaped = settings.url(plain_url(url))
  command.label = ("%s %s with curl"):format(request.method, secret.is(url) and "a secret address" or url)
  command.stdin = request.body
  command.env = {
    DEPLOY_URL = secret.is(url) and secret.wrap(escaped) or escaped,
    DEPLOY_HAS_BODY = request.body and "yes" or "",
    DEPLOY_SETTINGS = private ~= "" and secret.wrap(private) or "",
  }
  return command
end

--- The status and headers in the output of `command`. Those of redirects and proxies come first, and are left out.
---@param out Output
---@return integer
---@return table<string, string>
function exchange.head(out)
  local status_code, headers = 0, {}
  for line in out.stderr:gmatch("[^\r\n]+") do
    local code = line:match("^HTTP/[%d.]+ (%d+)")
    local name, value = line:match("^([^%s:]+):%s*(.-)%s*$")
    if code then
      status_code, headers = math.floor(tonumber(code) or 0), {}
    elseif name then
      name = name:lower()
      -- A cookie's date has a comma in it.
      headers[name] = headers[name] and headers[name] .. (name == "set-cookie" and "\n" or ", ") .. value or value
    end
  end
  return status_code, headers
end

--- The address that answered, if a redirect led to it.
---@param out Output
---@return string?
function exchange.redirected_to(out)
  return ("\n" .. out.stderr):match("\nredirected to ([^\n]*)")
end

--- The value in a body, or nil if that is not JSON.
---@param out Output
---@return any
function exchange.json(out)
  local is_json, value = pcall(json.decode, out.stdout)
  if is_json then
    return value
  end
end

return exchange
