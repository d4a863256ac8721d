-- The command behind `files.download`. The file is made whole beside its target, checked, and renamed in.
local address = require "deploy.commands.address"
local archives = require "deploy.files.archives"
local paths = require "deploy.files.paths"
local placing = require "deploy.files.placing"
local redirects = require "deploy.http.redirects"
local settings = require "deploy.http.settings"
local RESPONSE = require "operations.files._response"

local fetch = {}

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

local SCRIPT = [[
path=$1 has_temp=$2 member=$3 sums=$4 owner=$5 mode=$6 ages=$7 is_decoded=$8
shift 8
[ "$has_temp" ] || work=$stage
trap 'rm -rf "$stage" "$work"' EXIT
trap 'exit 1' HUP INT PIPE TERM
got=$work/got new=$stage/new
has_sums() {
  for sum in $sums; do
    found=$("${sum%:*}sum" <"$1") || return
    [ "${found%% *}" = "${sum#*:}" ] ||
      { echo "wrong checksum: its ${sum%:*} is ${found%% *}, not ${sum#*:}" >&2; return 1; }
  done
}
take() {
  check_status || return
  # A checksum says which form is meant.
  if [ -z "$is_decoded" ] && [ "$(last_head content-encoding:)" ] &&
    ! { [ "$sums" ] && has_sums "$got" 2>/dev/null; }; then
    decode || [ $? = 2 ] || return
  fi
  if [ -z "$member" ]; then
    # Only a file that is made in the folder gets the folder's group and default ACL.
    if [ "$has_temp" ]; then cat "$got" >"$new"; else mv -f "$got" "$new"; fi
  elif is_zip "$got"; then
    unzip -p "$got" "$member" >"$new"
  else
    untar "$got" -xO "$member" >"$new" 2>/dev/null || untar "$got" -xO "./$member" >"$new"
  fi || return
  [ -z "$member" ] || [ -s "$new" ] || { echo "the archive has no file $member with anything in it" >&2; return 1; }
  has_sums "$new"
}
printf '%s\n' "$DEPLOY_URLS" | (
  while IFS= read -r url; do
    { : >"$work/head" && download "$@" && take; } </dev/null && exit
  done
  exit 1
) || exit
if [ -f "$path" ] && [ "$(sha256sum <"$new")" = "$(sha256sum <"$path")" ]; then
  [ -z "$ages" ] || touch "$path"
  exit
fi
touch "$new" && put_file "$new" "$path" "$owner" "$mode" && echo changed]]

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

--- The addresses, one on each line, with what no address may hold as it stands escaped.
---@param args table
---@return string
function fetch.urls(args)
  local urls = {}
  for index, given in ipairs(type(args.src) == "table" and args.src or { args.src }) do
    local url = secret.is(given) and secret.reveal(given, address.EXAMPLE) or tostring(given)
    if not regex.test([[(?i)^(https?|ftps?|file)://[^\x00-\x1f]+\z]], url) then
      refuse("`src` must be an address on one line that starts with http://, https://, ftp:// or file://")
    end
    urls[index] = settings.url(url)
  end
  return #urls > 0 and table.concat(urls, "\n") or refuse("`src` is an empty list")
end

--- Tells one source from another, and gives neither away.
---@param args table
---@return string
function fetch.source_digest(args)
  local source = fetch.urls(args) .. "\n" .. (args.extract or "")
  -- Wherever a password may be, the digest is slow, so that guesses are too.
  if secret.is(args.src) or source:find("[@?]") then
    local salt = base64.encode(hash.sha256(args.dest):sub(1, 15))
    source = secret.reveal(hash.scram(source, "SCRAM-SHA-256$4096:" .. salt .. "$"))
  end
  return hash.sha256(source)
end

--- Refuses what could not be passed on as it is.
---@param args table
function fetch.check(args)
  fetch.urls(args)
  settings.check_headers(args.headers)
  for _, word in ipairs(args.extra_curl_args or {}) do
    if tostring(word):find("^%-%-location%-") then
      refuse("`--location-trusted` hands credentials to any server; name the one that needs them in `src`")
    end
  end
  if args.proxy and secret.reveal(args.proxy):find("%c") then
    refuse("`proxy` must be an address on one line")
  elseif
    args.extract and (args.extract:find("^%-") or args.extract:find("[*?[]") or not args.extract:find("[^/]$"))
  then
    refuse("`extract` is the path of one file in the archive, with no pattern in it")
  end
end

--- It prints `changed` if the file got other content.
---@param args table
---@param tool string|false From `facts.files.downloader`.
---@param file table Its `path`, `mode`, and the `uid` and `gid` that it must be given.
---@return Command
function fetch.command(args, tool, file)
  local urls = fetch.urls(args)
  if not tool then
    return missing("neither curl nor wget is installed")
  end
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
  local sums = {}
  for algorithm, sum in pairs(args.sums) do
    sums[#sums + 1] = algorithm .. ":" .. sum
  end
  local download = is_private and private_download(tool, words) or "download() {\n" .. TOOLS[tool] .. "\n}\n"
  local command = sh(
    archives.FUNCTIONS .. placing.FUNCTIONS .. RESPONSE .. download .. SCRIPT,
    file.path,
    args.temp_dir and "yes" or "",
    args.extract or "",
    table.concat(sums, " "),
    paths.chown_word(file),
    ("%o"):format(file.mode),
    args.cache_time and "yes" or "",
    shell_words(words.public):find("%-%-compress") and "yes" or "",
    table.unpack(is_private and words.public or options(args, tool))
  )
  local proxy = tool == "curl" and args.proxy and settings.for_curl("proxy", secret.reveal(args.proxy))
  command.label = ("download %s with %s"):format(args.dest, tool == "curl" and tool or "wget")
  command.writes, command.undo = { file.path }, true
  command.work = { stage = file.path:match("^.*/"), work = args.temp_dir }
  command.env = {
    DEPLOY_URLS = secret.is(args.src) and secret.wrap(urls) or urls,
    DEPLOY_SETTINGS = proxy and secret.wrap(proxy) or nil,
    DEPLOY_HEADERS = headers ~= "" and secret.wrap(headers) or nil,
    http_proxy = tool ~= "curl" and args.proxy or nil,
    https_proxy = tool ~= "curl" and args.proxy or nil,
  }
  return command
end

return fetch
