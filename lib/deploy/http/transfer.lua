-- Gets a file with curl or any wget, for `files.download` and its lists of checksums.
local address = require "deploy.commands.address"
local archives = require "deploy.files.archives"
local redirects = require "deploy.http.redirects"
local settings = require "deploy.http.settings"
local DECODING = require "deploy.http.decoding"

local transfer = {}

-- wget prints the head among its messages, indented and with escapes in it.
local FROM_LOG = [[;
  code=$?
  printf '%b\n' "$(LC_ALL=C sed -n 's/\\\([0-3][0-7][0-7]\)/\\0\1/g; /^  /p' "$work/log")" >"$work/head"
  [ "$code" = 0 ] || { sed '/^  /d; s|://[^/]*@|://|; s|?.*||' "$work/log" | tail -n 3 >&2; false; }]]

-- Addresses and headers reach the tool through a pipe, since they may hold credentials.
local TOOLS = {
  curl = [[printf '%s\nurl = "%s"\n' "$DEPLOY_SETTINGS" "$url" |
    curl -fsSLg --connect-timeout 30 --speed-limit 1 --speed-time 120 -K - -D "$work/head" -o "$got" "$@"]],
  wget = [[(umask 077 && printf '%s\n' "$DEPLOY_SETTINGS" >"$work/settings") &&
    printf '%s\n' "$url" | WGETRC=$work/settings wget -nv -S -t 1 -T 120 -i - -O "$got" "$@" 2>"$work/log"]]
    .. FROM_LOG,
  busybox = [[wget -q -S -O "$got" "$@" "$url" 2>"$work/log"]] .. FROM_LOG,
}
-- wget2 decodes a body by itself, and prints a head in another way.
TOOLS.wget2 = TOOLS.wget:gsub(" %-S ", " ")

-- One request that follows no redirect, for `redirects.functions`.
local REQUESTS = {
  curl = [[run_tool "$@" --no-location]],
  wget = [[: >>"$work/cookies"
  run_tool --load-cookies "$work/cookies" --save-cookies "$work/cookies" --keep-session-cookies "$@" --max-redirect 0]],
}

---@param args table
---@param tool string
---@return string[]
local function options(args, tool)
  local words = { table.unpack(args[tool == "curl" and "extra_curl_args" or "extra_wget_args"] or {}) }
  words[#words + 1] = args.insecure and (tool == "curl" and "--insecure" or "--no-check-certificate") or nil
  if args.limit_rate then
    words[#words + 1] = "--limit-rate"
    words[#words + 1] = args.limit_rate
  end
  return words
end

---@param words (string|number)[]
---@return string
local function shell_words(words)
  local text = ""
  for _, word in ipairs(words) do
    text = text .. " " .. quote(tostring(word))
  end
  return text
end

--- Shell text that defines `download` for one that has headers or credentials. Its arguments are the public options.
---@param tool string
---@param words table From `redirects.sort_words`.
---@return string
local function private_download(tool, words)
  return table.concat({
    "run_tool() {",
    TOOLS[tool],
    "}",
    "request() (",
    '  DEPLOY_SETTINGS="$DEPLOY_SETTINGS\n$DEPLOY_HEADERS"',
    '  set -- "$@"' .. shell_words(words.private),
    '  [ -z "$has_body" ] || set -- "$@"' .. shell_words(words.body),
    "  " .. REQUESTS[tool],
    ")",
    redirects.functions("src"),
  }, "\n")
end

---@param text string
---@return boolean
function transfer.is_address(text)
  return regex.test([[(?i)^(https?|ftps?|file)://[^\x00-\x1f]+\z]], text)
end

--- The addresses, one on each line, with what no address may hold as it stands escaped.
---@param args table
---@return string
function transfer.urls(args)
  local urls = {}
  for index, given in ipairs(type(args.src) == "table" and args.src or { args.src }) do
    local url = secret.is(given) and secret.reveal(given, address.EXAMPLE) or tostring(given)
    if not transfer.is_address(url) then
      refuse("`src` must be an address on one line that starts with http://, https://, ftp:// or file://")
    end
    urls[index] = settings.url(url)
  end
  return #urls > 0 and table.concat(urls, "\n") or refuse("`src` is an empty list")
end

---@param tool string|false From `facts.files.downloader`.
---@return string
function transfer.need_tool(tool)
  return tool or missing("neither curl nor wget is installed")
end

--- A script that can call `download "$@"`, once it has shifted its own words away, to get `$url` into `$got`. It also
--- has the functions of `archives` and `decoding`, the addresses in `$DEPLOY_URLS`, and `$is_decoded`.
---@param args table `src`, and the other arguments of `files.download` that say how to ask.
---@param tool string
---@param script string
---@param own string[]
---@return Command
function transfer.command(args, tool, script, own)
  local urls = transfer.urls(args)
  local words = redirects.sort_words(options(args, tool), tool == "curl" and tool or "wget")
  local headers = settings.headers(args.headers, tool)
  -- curl and GNU wget keep the login of an address to its server by themselves.
  local is_private, has_login = headers ~= "" or words.private[1] ~= nil, urls:find("://[^/\n]*@")
  if tool == "busybox" and (is_private or has_login or secret.is(args.src)) then
    missing("the wget of BusyBox cannot keep headers and credentials to one server or out of sight; install curl")
  elseif tool == "wget2" and (is_private or has_login) then
    missing("wget2 cannot keep headers and credentials to one server; install curl")
  elseif tool == "busybox" and args.limit_rate then
    missing("the wget of BusyBox has no `limit_rate`; install curl")
  end
  local download = is_private and private_download(tool, words) or "download() {\n" .. TOOLS[tool] .. "\n}\n"
  local is_decoded = ("is_decoded=%s\n"):format(shell_words(words.public):find("%-%-compress") and "yes" or "")
  local command = sh(archives.FUNCTIONS .. DECODING .. download .. is_decoded .. script, table.unpack(own))
  local public = is_private and words.public or options(args, tool)
  table.move(public, 1, #public, #command + 1, command)
  local proxy = tool == "curl" and args.proxy and settings.for_curl("proxy", secret.reveal(args.proxy))
  command.env = {
    DEPLOY_URLS = secret.is(args.src) and secret.wrap(urls) or urls,
    DEPLOY_SETTINGS = proxy and secret.wrap(proxy) or nil,
    DEPLOY_HEADERS = headers ~= "" and secret.wrap(headers) or nil,
    http_proxy = tool ~= "curl" and args.proxy or nil,
    https_proxy = tool ~= "curl" and args.proxy or nil,
  }
  return command
end

return transfer
