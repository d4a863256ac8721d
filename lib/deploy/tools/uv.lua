-- Running `uv tool`. Its list leaves out a broken tool, so its files are read instead.

local pip = require "deploy.tools.pip"
local tool_facts = require "deploy.packages.python_tool_facts"

local uv = { program = "uv", record = "uv-receipt.toml" }

-- A Python that uv downloads must be where all users can run it. Files linked from the cache would keep its modes.
local GLOBAL = [[umask 022
export UV_TOOL_DIR="${UV_TOOL_DIR:-/opt/uv/tools}" UV_TOOL_BIN_DIR="${UV_TOOL_BIN_DIR:-/usr/local/bin}"
export UV_PYTHON_INSTALL_DIR="${UV_PYTHON_INSTALL_DIR:-/opt/uv/python}" UV_NO_CACHE=1
]]
local FOLDERS = [[root=$("$program" tool dir --no-cache) && bin=$("$program" tool dir --no-cache --bin) || exit
]]

---@param global boolean?
---@param script string
---@param ... string
---@return Command
function uv.script(global, script, ...)
  local command = sh(tool_facts.FIND:format("uv", "uv") .. (global and GLOBAL or "") .. FOLDERS .. script, ...)
  command.env = { NO_COLOR = "1", UV_NO_PROGRESS = "1" }
  return command
end

--- The receipt has each requirement as an inline table, the tool's own first.
---@param text string
---@return ToolRecord?
function uv.parse_record(text)
  local record = { programs = {}, extras = json.list(), additions = {} }
  for entry in (text:match("\nrequirements = (%b[])") or ""):gmatch("%b{}") do
    local name, extras = pip.normal(entry:match('name = "(.-)"') or ""), entry:match("extras = (%b[])") or ""
    if record.package then
      local is_plain = not regex.test([[\b(git|url|path|directory|editable|virtual|index|marker) = ]], entry)
      record.additions[name] = is_plain and name .. extras:gsub('[" ]', "") .. (entry:match('specifier = "(.-)"') or "")
    else
      record.package = name
      for extra in extras:gmatch('"(.-)"') do
        table.insert(record.extras, extra)
      end
    end
  end
  for name in text:gmatch('{ name = "([^"]*)", install%-path') do
    table.insert(record.programs, name)
  end
  return record.package and record or nil
end

return uv
