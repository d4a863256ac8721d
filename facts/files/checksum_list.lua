local transfer = require "deploy.http.transfer"

-- A list is small, but its address may by mistake be that of the file itself.
local SCRIPT = [[
work=$(mktemp -d) || exit
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT PIPE TERM
got=$work/got url=$DEPLOY_URLS member= path= sums=
{ : >"$work/head" && download "$@" && check_status; } </dev/null || exit
[ "$is_decoded" ] || [ -z "$(last_head content-encoding:)" ] || decode || [ $? = 2 ] || exit
head -c 8000000 "$got"]]

local TAGGED = [[(?-u)^\s*(\\?)([A-Za-z][\w/-]*) ?\((.*)\) ?= ?([0-9A-Fa-f]{32,})\s*$]]
local PLAIN = [[(?-u)^\s*(\\?)([0-9A-Fa-f]{32,})(?:[ \t]+\*?(.*?))?\s*$]]

---@param line string
---@return table?
local function entry(line)
  local tagged, plain = regex.match(TAGGED, line), regex.match(PLAIN, line)
  local found = tagged or plain
  if not found then
    return nil
  end
  local name = found[3] or ""
  name = found[1] == "" and name or name:gsub("\\(.)", { ["\\"] = "\\", n = "\n", r = "\r" })
  return {
    sum = found[tagged and 4 or 2]:lower(),
    name = name ~= "" and name ~= "-" and name ~= "stdin" and name or nil,
    algorithm = tagged and tagged[2]:lower():gsub("^sha2%-", "sha"):gsub("%-", "") or nil,
  }
end

return fact {
  summary = "The entries of a file such as SHA256SUMS that the host downloads: `sum`, and any `name` and `algorithm`.",
  details = "It reads what `sha256sum` and its kin, BSD's tools and `openssl dgst` write, or a bare checksum, and "
    .. "passes over other lines. It is downloaded in a plan too.",
  returns = "{ sum: string, name: string?, algorithm: string? }[]",
  args = {
    { "secret", name = "url", required = true, doc = "Its address." },
    { "string", name = "tool", required = true, doc = "The value of `facts.files.downloader`." },
    { "table", name = "options", doc = "`headers`, `proxy`, `insecure` and the further words of `files.download`." },
  },
  paths = function(url)
    return { not secret.is(url) and url:match("^file://(/.*)") or nil }
  end,
  private = true,
  success_codes = {},
  command = function(url, tool, options)
    return transfer.command(merge(options, { src = url }), tool, SCRIPT, {})
  end,
  parse = function(out)
    if out.exit_code ~= 0 then
      missing("the list of checksums cannot be downloaded: " .. out.stderr:gsub("%s+$", ""))
    elseif out.stdout:find("^\255\254") or out.stdout:find("^\254\255") then
      refuse("the list of checksums is in UTF-16, which is not read; give the checksum itself")
    end
    local entries = json.list()
    for line in out.stdout:gsub("^\239\187\191", ""):gmatch("[^\r\n]+") do
      entries[#entries + 1] = entry(line)
    end
    return entries
  end,
}
