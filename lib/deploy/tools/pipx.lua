-- Running pipx. It makes folders and a log even to list its packages, so its files are read instead.

local pip = require "deploy.tools.pip"
local tool_facts = require "deploy.packages.python_tool_facts"

local pipx = { program = "pipx", record = "pipx_metadata.json" }

-- These are the folders of `--global`, which pipx has only since 1.5.
local GLOBAL = [[umask 022
export PIPX_HOME="${PIPX_GLOBAL_HOME:-/opt/pipx}" PIPX_BIN_DIR="${PIPX_GLOBAL_BIN_DIR:-/usr/local/bin}"
export PIPX_MAN_DIR="${PIPX_GLOBAL_MAN_DIR:-/usr/local/share/man}"
]]
-- Every release keeps to the older home once that exists.
local FOLDERS = [[root=$HOME/.local/pipx
[ -d "$root" ] || root=${XDG_DATA_HOME:-$HOME/.local/share}/pipx
root=${PIPX_HOME:-$root}/venvs bin=${PIPX_BIN_DIR:-$HOME/.local/bin}
case $root in '~/'*) root=$HOME${root#?};; esac
case $bin in '~/'*) bin=$HOME${bin#?};; esac
]]

---@param global boolean?
---@param script string
---@param ... string
---@return Command
function pipx.script(global, script, ...)
  local command = sh(tool_facts.FIND:format("pipx", "pipx") .. (global and GLOBAL or "") .. FOLDERS .. script, ...)
  command.env = { PIP_DISABLE_PIP_VERSION_CHECK = "1", PIP_NO_INPUT = "1", PYTHONUTF8 = "1", USE_EMOJI = "0" }
  return command
end

---@param text string
---@return ToolRecord?
function pipx.parse_record(text)
  local is_json, found = pcall(json.decode, text)
  local main = is_json and found.main_package
  if not (main and main.package) then
    return nil
  end
  local record = { package = pip.normal(main.package), programs = {}, extras = json.list(), additions = {} }
  for _, names in ipairs { main.apps, main.include_dependencies and main.apps_of_dependencies or nil } do
    table.move(names, 1, #names, #record.programs + 1, record.programs)
  end
  for extra in (main.package_or_url:match("^[%w_.-]+%[(.-)%]") or ""):gmatch("[^%s,]+") do
    table.insert(record.extras, pip.normal(extra))
  end
  for name, injected in pairs(found.injected_packages or {}) do
    record.additions[pip.normal(name)] = not injected.package_or_url:find("[/@]") and injected.package_or_url
  end
  record.options = { main.include_dependencies and "--include-deps" or nil }
  return record
end

return pipx
