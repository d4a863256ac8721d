local body_of = require "ansible.modules._uri_body"
local command = require "ansible.modules._command"
local result_of = require "ansible.modules._uri_result"
local stat = require "ansible.modules._stat"

local CONTENT_TYPES = { json = "application/json", ["form-urlencoded"] = "application/x-www-form-urlencoded" }
local FOLLOWS = { all = true, yes = true, urllib2 = true }

--- The task's own, and those that it does not replace of the ones that its other arguments imply.
---@param args table
---@return table<string, string>
local function headers_of(args)
  local headers, is_given = {}, {}
  for name, value in pairs(args.headers or {}) do
    headers[name] = type(value) == "boolean" and (value and "True" or "False") or tostring(value)
    is_given[name:lower()] = true
  end
  for name, value in pairs {
    ["User-Agent"] = args.http_agent,
    ["Content-Type"] = CONTENT_TYPES[args.body_format],
    ["Cache-Control"] = args.force and "no-cache" or nil,
  } do
    headers[name] = headers[name] or not is_given[name:lower()] and value or nil
  end
  return headers
end

--- The arguments of `http.request`.
---@param args table
---@param task AnsibleTask
---@return table
local function request_of(args, task)
  local method, user = args.method:upper(), args.url_username ~= "" and args.url_username or nil
  local reads, password = method == "GET" or method == "HEAD", args.url_password or ""
  return {
    url = args.url,
    method = method,
    headers = headers_of(args),
    body = method ~= "HEAD" and body_of(args.body, args.body_format, task) or nil,
    user = user,
    password = user and (password ~= "" and secret.wrap(password) or ""),
    await_challenge = user and not args.force_basic_auth,
    follow_redirects = FOLLOWS[args.follow_redirects] or args.follow_redirects == "safe" and reads,
    insecure = not args.validate_certs,
    ca_file = args.ca_path ~= "" and args.ca_path or nil,
    client_cert = args.client_cert,
    client_key = args.client_key,
    unix_socket = args.unix_socket,
    timeout = args.timeout,
    _env = not args.use_proxy and { no_proxy = "*" } or nil,
  }
end

--- A download is a file like any other: it is verified, and can be undone.
---@param request table
---@param args table
---@param task AnsibleTask
---@return table fields
local function download(request, args, task)
  for _, name in ipairs { "body", "user", "ca_file", "client_cert", "unix_socket" } do
    if request[name] then
      task:unsupported("`dest` with a body, a login, certificates or a socket", "use `get_url`")
    end
  end
  local takes_success = false
  for _, code in ipairs(args.status_code) do
    takes_success = takes_success or code == "200"
    if not code:find("^[23]") then
      task:unsupported(("`dest` with `status_code: %s`"):format(code))
    end
  end
  if request.method ~= "GET" or not (request.follow_redirects and takes_success) or args.return_content then
    task:unsupported("`dest` for anything but a GET that follows redirects, takes 200 and has no `return_content`")
  elseif (stat.try(task, facts.files.stat(args.dest, true)) or {}).type == "directory" then
    task:unsupported("a folder as `dest`", "name the file")
  end
  task:call("files.download", {
    src = args.url,
    dest = args.dest,
    headers = request.headers,
    insecure = request.insecure,
    force = true,
    create_remote_dir = false,
    user = args.owner,
    group = args.group,
    mode = args.mode,
    _env = request._env,
  })
  return { path = args.dest, url = args.url }
end

--- Why `creates` or `removes` leaves the request out, if one does.
---@param args table
---@param task AnsibleTask
---@return string?
local function reason_to_skip(args, task)
  return args.creates and task:get(facts.files.stat(args.creates, true)) and ("'%s' exists"):format(args.creates)
    or args.removes and not task:get(facts.files.stat(args.removes, true)) and ("'%s' does not exist"):format(
      args.removes
    )
    or nil
end

return ansible.module {
  summary = "Send an HTTP request from the host.",
  differences = {
    "The host needs curl. `~/.netrc` is not read, and the request has curl's `Accept` and `Accept-Encoding`.",
    "A plan sends no request, even with `check_mode: false`.",
    "Headers, logins and bodies never follow a redirect to another server.",
    "`timeout` is for the whole request, and not for each wait.",
    "The result has no `elapsed`.",
    "With `dest`, the file is always fetched, only other bytes are a change, and the result has only `path` and `url`.",
  },
  args = {
    url = { "secret", required = true },
    method = { "str", default = "GET" },
    headers = { "dict" },
    body = { "data" },
    body_format = { "str", default = "raw", choices = { "raw", "json", "form-urlencoded" } },
    status_code = { "list", default = { "200" } },
    return_content = { "bool", default = false },
    follow_redirects = { "str", default = "safe", choices = { "safe", "all", "none", "urllib2", "yes", "no" } },
    url_username = { "str", aliases = { "user" } },
    url_password = { "secret", aliases = { "password" } },
    force_basic_auth = { "bool", default = false },
    validate_certs = { "bool", default = true },
    ca_path = { "path" },
    client_cert = { "path" },
    client_key = { "path" },
    unix_socket = { "path" },
    use_proxy = { "bool", default = true },
    use_netrc = { "bool", choices = { false } },
    http_agent = { "str", default = "ansible-httpget" },
    force = { "bool", default = false },
    timeout = { "int", default = 30 },
    creates = { "path" },
    removes = { "path" },
    dest = { "path" },
    owner = { "str" },
    group = { "str" },
    mode = { "mode" },
  },
  run = function(args, task)
    if task.check_mode then
      return { skipped = true, msg = "a request is not sent in check mode" }
    end
    local reason, codes = reason_to_skip(args, task), {}
    if reason then
      return { stdout = "skipped, since " .. reason }
    end
    for index, code in ipairs(args.status_code) do
      codes[index] = code:match("^%s*(%-?%d+)%s*$") or task:fail("`status_code` takes whole numbers")
    end
    args.status_code = codes
    local request = request_of(args, task)
    if args.dest then
      return download(request, args, task)
    end
    -- The result's `failed` judges the answer, so that a failure has its status and headers too.
    request.status, request._success_exit_codes = "any", command.ANY_CODE
    -- No method is a change in Ansible, so none may notify a handler.
    request._changed_if = not task.entry.keywords.changed_when and function()
      return false
    end or nil
    return result_of(task:call("http.request", request), args, task)
  end,
}
