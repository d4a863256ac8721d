-- Running npm.

local npm = {}

-- Even to read, npm writes logs and a cache.
local READ = [[
cache=$(mktemp -d) || exit
npm --cache="$cache" "$@"; code=$?
rm -rf "$cache"; exit $code]]

npm.directory_argument = { "path", name = "directory", doc = "A project's folder. Without one, the global packages." }

---@param directory string?
---@param ... string
---@return string[]
function npm.words(directory, ...)
  return { directory and "--prefix=" .. directory or "--global", "--no-update-notifier", ... }
end

---@param directory string?
---@param ... string
---@return Command
function npm.read(directory, ...)
  return sh(READ, table.unpack(npm.words(directory, "--json", ...)))
end

--- What a read printed, and its error if it gave one.
---@param out Output
---@return any
---@return { code: string?, summary: string }?
function npm.answer(out)
  if not out.stdout:find("%S") then
    return nil, out.exit_code ~= 0 and { summary = out.stderr } or nil
  end
  local value = json.decode(out.stdout)
  return value, type(value) == "table" and value.error or nil
end

return npm
