local transfer = require "deploy.http.transfer"

local SCRIPT = [[
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT PIPE TERM
got=$work/got url=$DEPLOY_URLS
{ : >"$work/head" && download "$@"; } </dev/null
cat "$work/head"]]

return fact {
  summary = "What a server says of a file without sending it: its `status_code` and any `name`; or false.",
  details = "`name` is the one that the server suggests, or else the end of the last redirect. "
    .. "It is false if the HEAD request, which is sent in a plan too, gets no answer.",
  args = {
    { "secret", name = "url", required = true, doc = "Its address." },
    { "string", name = "tool", required = true, doc = "The value of `facts.files.downloader`." },
    { "table", name = "options", doc = "`headers`, `proxy`, `insecure` and the further words of `files.download`." },
    { "integer", name = "since", doc = "Ask for 304 if it is unchanged since this time. Only curl and GNU wget 1 do." },
  },
  private = true,
  success_codes = {},
  command = function(url, tool, options, since)
    local asked = merge(options or {}, { src = url })
    asked.extra_curl_args = { "--head", table.unpack(asked.extra_curl_args or {}) }
    asked.extra_wget_args = { "--spider", table.unpack(asked.extra_wget_args or {}) }
    local date = since and os.date("!%a, %d %b %Y %H:%M:%S GMT", since)
    if date and tool == "curl" then
      table.move({ "--time-cond", date }, 1, 2, #asked.extra_curl_args + 1, asked.extra_curl_args)
    elseif date and tool == "wget" then
      asked.headers = merge(asked.headers or {}, { ["If-Modified-Since"] = date })
    end
    return transfer.command(asked, tool, SCRIPT, {})
  end,
  parse = function(out)
    local served = {}
    for header, value in out.stdout:gmatch("([%w-]+): *([^\r\n]*)") do
      header = header:lower()
      if header == "location" then
        served.name = value:match("^[^?#]*"):match("[^/]+$")
      elseif header == "content-disposition" then
        local name = value:match('filename="([^"]*)"') or value:match("filename=([^;%s]*)")
        served.name = name and name:match("[^/]+$") or served.name
      end
    end
    for code in ("\n" .. out.stdout):gmatch("\n *HTTP/[%d.]+ (%d+)") do
      served.status_code = tonumber(code)
    end
    return served.status_code ~= nil and served
  end,
}
