local attributes = require "ansible.modules._attributes"
local paths = require "deploy.files.paths"
local stat = require "ansible.modules._stat"

local ALGORITHMS = { md5 = true, sha1 = true, sha256 = true, sha384 = true, sha512 = true }

--- The arguments of `files.download` that say how to ask.
---@param args table
---@param task AnsibleTask
---@return table
local function request(args, task)
  local headers, curl, wget = {}, {}, { "-T", args.timeout }
  for name, value in pairs(args.headers or {}) do
    headers[name] = type(value) == "string" and value or task:jinja("value | string", { value = value })
  end
  headers["User-Agent"] = args.http_agent or headers["User-Agent"]
  if (args.url_username or "") ~= "" then
    local login = args.url_username .. ":" .. secret.reveal(args.url_password or "")
    headers.Authorization = secret.wrap("Basic " .. base64.encode(login))
  end
  ---@param value any
  ---@param for_curl string
  ---@param for_wget string?
  local function add(value, for_curl, for_wget)
    if value then
      table.move({ for_curl, value }, 1, 2, #curl + 1, curl)
      wget[#wget + 1] = for_wget and for_wget .. "=" .. value
    end
  end
  add(args.timeout, "--connect-timeout")
  add(args.timeout, "--speed-time")
  add(args.client_cert, "--cert", "--certificate")
  add(args.client_key, "--key", "--private-key")
  add(not args.use_proxy and "*", "--noproxy")
  wget[#wget + 1] = not args.use_proxy and "--proxy=off" or nil
  return {
    headers = next(headers) and headers or nil,
    insecure = not args.validate_certs,
    extra_curl_args = curl,
    extra_wget_args = wget,
  }
end

---@param args table
---@param task AnsibleTask
---@return table<string, string>
local function checksum(args, task)
  local text = (args.sha256sum or "") ~= "" and "sha256:" .. args.sha256sum or args.checksum or ""
  local algorithm, sum = text:match("^(.-):%s*(.-)%s*$")
  if text == "" then
    return {}
  elseif not algorithm then
    task:fail "The checksum parameter has to be in format <algorithm>:<checksum>"
  elseif not ALGORITHMS[algorithm] then
    task:unsupported(("a checksum of the kind `%s`"):format(algorithm))
  end
  return { [algorithm .. "sum"] = sum:find("^%a+://") and sum or sum:gsub("%W", "") }
end

--- What the file is called in a folder.
---@param args table
---@param task AnsibleTask
---@param asking table
---@return string
local function file_name(args, task, asking)
  local tool = stat.try(task, facts.files.downloader())
  local served = tool and stat.try(task, facts.files.served(args.url, tool, asking))
  local name = served and served.name or secret.reveal(args.url):match("^[^?#]*"):match("^.-//.*/([^/]+)$")
  return name and not name:find("^%.%.?$") and name or "index.html"
end

return ansible.module {
  summary = "Keep a file that the host downloads.",
  differences = {
    "The host needs curl or wget. Only wget reads `.netrc`.",
    "Whether the server's file is newer is asked with a HEAD request. A new `url` is downloaded in any case.",
    "A login is sent at once, as Basic, and like `headers` to no other server that the first redirects to.",
    "A symbolic link at `dest` is followed.",
    "The result has no `src`, `elapsed` or checksums.",
  },
  args = attributes.args {
    url = { "secret", required = true },
    dest = { "path", required = true },
    force = { "bool", default = false },
    backup = { "bool", default = false, choices = { false } },
    checksum = { "str" },
    sha256sum = { "str" },
    timeout = { "int", default = 10 },
    headers = { "dict" },
    http_agent = { "str" },
    url_username = { "str", aliases = { "username" } },
    url_password = { "secret", aliases = { "password" } },
    force_basic_auth = { "bool", default = false },
    validate_certs = { "bool", default = true },
    client_cert = { "path" },
    client_key = { "path" },
    use_proxy = { "bool", default = true },
    decompress = { "bool", default = true, choices = { true } },
    tmp_dest = { "path" },
  },
  run = function(args, task)
    local asking, dest = request(args, task), args.dest
    local is_folder = dest:sub(-1) == "/" or (stat.try(task, facts.files.stat(dest, true)) or {}).type == "directory"
    dest = is_folder and paths.join(dest, file_name(args, task, asking)) or dest
    local call = { src = args.url, dest = dest, force = args.force or is_folder, if_newer = true }
    call.temp_dir, call.create_remote_dir = args.tmp_dest, false
    local left = attributes.call(args, task, "files.download", merge(call, asking, checksum(args, task)))
    local has_checksum = next(checksum(args, task)) ~= nil
    return attributes.fields(left, {
      dest = dest,
      url = args.url,
      status_code = function()
        return left.executed and 200 or not has_checksum and 304 or nil
      end,
      msg = function()
        if not left.failed then
          return left.executed and "OK" or has_checksum and "file already exists" or "HTTP Error 304: Not Modified"
        end
      end,
    })
  end,
}
