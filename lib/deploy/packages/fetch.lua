-- Keys and package files, which the host reads from a path or fetches from a URL.
local fetch = {}

--- Shell text that defines `fetch SOURCE`, which prints it. apt's helper is there when nothing else is yet.
--- An address reaches the tool through a pipe, since it may hold a password.
fetch.FUNCTION = [[fetch() {
  case $1 in http://* | https://*) ;; *) cat -- "$1"; return ;; esac
  if command -v curl >/dev/null; then
    printf '%s\n' "$1" | sed 's/[\\"]/\\&/g; s/.*/url = "&"/' |
      curl -fsSL --globoff --connect-timeout 30 --speed-time 60 -K -
  elif wget --version >/dev/null 2>&1; then
    printf '%s\n' "$1" | wget -q -O - -i - || { echo "wget failed" >&2; return 1; }
  elif server=${1#*://} && case ${server%%/*} in *@*) ;; *) false ;; esac; then
    echo "only curl and GNU wget keep the login of an address out of the process list; install one" >&2; return 1
  elif command -v wget >/dev/null; then wget -q -O - -- "$1" || { echo "wget failed" >&2; return 1; }
  elif [ -x /usr/lib/apt/apt-helper ]; then (
    folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT &&
      /usr/lib/apt/apt-helper -qq download-file "$1" "$folder/file" >&2 && cat "$folder/file")
  else echo "neither curl nor wget is installed" >&2; return 1; fi
}
]]

---@param source string
---@return boolean
function fetch.is_url(source)
  return source:find("^https?://") ~= nil
end

--- The command that prints a source, or hands it to the shell text `reader`.
---@param source string
---@param reader string?
---@return Command
function fetch.command(source, reader)
  local script = fetch.FUNCTION .. [[fetch "$DEPLOY_SOURCE"]] .. (reader and " | " .. reader or "")
  return { script = script, env = { DEPLOY_SOURCE = source } }
end

--- The fact that says which package a file holds. `reader` prints its name, architecture and version.
---@param tool string
---@param reader string Shell text that gets the file as its input.
---@return FactDefinition
function fetch.package_file(tool, reader)
  return fact {
    summary = "The `name`, `arch` and `version` of the package in a file.",
    details = "Of a URL, only the start is fetched.",
    returns = "{ name: string, arch: string, version: string }",
    args = { { "path", name = "src", required = true, doc = "A path on the host, or a URL." } },
    requires = tool,
    paths = function(source)
      return fetch.is_url(source) and {} or { source }
    end,
    success_codes = {},
    command = function(source)
      return fetch.command(source, reader)
    end,
    parse = function(out, source)
      local name, arch, number = out.stdout:match("^(%S+) (%S+) (%S+)$")
      return name and { name = name, arch = arch, version = number }
        or missing(("could not read a package from %s: %s"):format(source, (out.stderr:gsub("%s+$", ""))))
    end,
  }
end

return fetch
