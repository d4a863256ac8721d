-- Running Docker Compose for one project.

local engine = require "deploy.tools.docker"

local compose = {
  PROJECT = "com.docker.compose.project",
  SERVICE = "com.docker.compose.service",
  ONE_OFF = "com.docker.compose.oneoff",
  HASH = "com.docker.compose.config-hash",
  FOLDER = "com.docker.compose.project.working_dir",
}

---@class ComposeOptions
---@field project_name string?
---@field files string[]?
---@field env_files string[]?
---@field profiles string[]?
---@field reads string[]? Further files that the project reads.

local NOT_INSTALLED = 127
local FLAGS = { files = "--file", env_files = "--env-file", profiles = "--profile" }

-- A build's attestation holds its time, and would give an unchanged image a new id.
local PRELUDE = [[cd -- "$1" || exit; shift
export BUILDX_NO_DEFAULT_ATTESTATIONS=1
bare() {
  "$engine" compose --ansi never --project-directory "$PWD" "$@" && return
  set -- $?
  "$engine" compose version >/dev/null 2>&1 || exit 127
  return "$1"
}
compose() { bare %s "$@"; }
]]

compose.directory = { "path", name = "project_directory", required = true, doc = "The project's folder." }
compose.options = {
  "table",
  name = "options",
  doc = "`files`, `project_name`, `env_files` and `profiles`, as `docker.compose` takes them, each but the name as a "
    .. "list. A plan that changes a file in the list `reads` is in doubt about the value.",
}

--- Shell text in which `compose` runs for the project, and `bare` in its folder without the options.
---@param directory string
---@param options ComposeOptions?
---@param script string
---@param ... string
---@return Command
function compose.script(directory, options, script, ...)
  options = options or {}
  local words = { options.project_name and quote("--project-name=" .. options.project_name) }
  for key, flag in pairs(FLAGS) do
    for _, value in ipairs(options[key] or {}) do
      words[#words + 1] = quote(flag .. "=" .. value)
    end
  end
  local command = engine.script("docker", PRELUDE:format(table.concat(words, " ")) .. script, directory, ...)
  -- Compose asks before it replaces a volume, and must never hear a yes.
  command.stdin = ""
  return command
end

---@param directory string
---@param options ComposeOptions?
---@param words string[]
---@return Command
function compose.command(directory, options, words)
  local command = compose.script(directory, options, 'compose "$@"', table.unpack(words))
  command.label = "docker compose " .. table.concat(words, " ")
  return command
end

--- Compose's own paths start at the project's folder.
---@param directory string
---@param path string
---@return string
function compose.path(directory, path)
  return path:find("^/") and path or directory .. "/" .. path
end

--- The `paths` of a fact that reads the project.
---@param directory string
---@param options ComposeOptions?
---@return string[]
function compose.paths(directory, options)
  local paths = { directory }
  for _, key in ipairs { "files", "env_files", "reads" } do
    for _, path in ipairs(options and options[key] or {}) do
      paths[#paths + 1] = compose.path(directory, path)
    end
  end
  return paths
end

---@param out Output
---@param directory string
function compose.check(out, directory)
  if out.exit_code == NOT_INSTALLED then
    missing("`docker compose` is not installed; it needs Docker with the plugin of Compose 2 or later")
  elseif out.exit_code ~= 0 then
    local errors = out.stderr:gsub('time="[^\n]*level=warning[^\n]*\n', ""):gsub("%s+$", "")
    missing(("Compose cannot read the project in %s: %s"):format(directory, errors))
  end
end

--- What `config --hash` printed, by service.
---@param text string
---@return table<string, string>
function compose.hashes(text)
  local hashes = {}
  for service, digest in text:gmatch("(%S+) (%x+)\n") do
    hashes[service] = digest
  end
  return hashes
end

return compose
