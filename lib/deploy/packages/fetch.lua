-- Keys and package files, which the host reads from a path or fetches from a URL.
local fetch = {}

--- Shell text that defines `fetch SOURCE`, which prints it. apt's helper is there when nothing else is yet.
fetch.FUNCTION = [[fetch() {
  case $1 in http://* | https://*) ;; *) cat -- "$1"; return ;; esac
  if command -v curl >/dev/null; then curl -fsSL --globoff --connect-timeout 30 --speed-time 60 -- "$1"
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
      return sh(fetch.FUNCTION .. [[fetch "$1" | ]] .. reader, source)
    end,
    parse = function(out, source)
      local name, arch, number = out.stdout:match("^(%S+) (%S+) (%S+)$")
      return name and { name = name, arch = arch, version = number }
        or missing(("could not read a package from %s: %s"):format(source, (out.stderr:gsub("%s+$", ""))))
    end,
  }
end

return fetch
