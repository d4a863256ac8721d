-- Reading the programs that pipx or uv keeps, each in a Python environment of its own.

local pip = require "deploy.tools.pip"

local tool_facts = {}

---@class ToolInstaller
---@field program string
---@field script fun(global: boolean?, script: string, ...: string): Command Sets `$program`, `$root` and `$bin`.
---@field record string The file in which it describes an environment.
---@field parse_record fun(text: string): ToolRecord?

---@class ToolRecord
---@field package string
---@field programs string[]
---@field extras string[]
---@field additions table<string, string|false> Requirements by name; false where one cannot be given again.
---@field options string[]? Those that must be given again.

local NOT_INSTALLED = 127

--- Shell text that sets `$program`. The makers' installers put it in a folder that only a login's PATH has.
tool_facts.FIND = [[program=$(command -v %s || { PATH=$HOME/.local/bin; command -v %s; }) || exit 127
]]

-- The environment's own Python is asked, since an upgrade of the system's can leave it without its packages.
local LIST = [[printf '%s\0' "$root" "$bin"
above=$root
until [ -e "$above" ]; do above=$(dirname -- "$above"); done
[ -r "$above" ] && [ -x "$above" ] || { echo "cannot read $above" >&2; exit 1; }
for file in "$bin"/*; do [ ! -e "$file" ] || printf '/%s/' "${file##*/}"; done
for folder in "$root"/*; do
  [ -d "$folder" ] || continue
  [ -x "$folder" ] || { echo "cannot read $folder" >&2; exit 1; }
  printf '\0%s\0' "${folder##*/}"
  [ ! -e "$folder/$1" ] || cat "$folder/$1" || exit
  printf '\0'
  "$folder/bin/python" -I -B -c 'import importlib.metadata as m
for d in m.distributions(): print(d.metadata["Name"], d.version)' 2>/dev/null
  printf '\0'
  for file in "$folder"/bin/*; do [ ! "$file" -ef "$bin/${file##*/}" ] || printf '/%s/' "${file##*/}"; done
done
printf '\0']]

tool_facts.global = { "boolean", name = "global", default = false, doc = "Those for all users, in place of one's own." }

---@param out Output
---@param installer ToolInstaller
---@return string
function tool_facts.answer(out, installer)
  if out.exit_code == NOT_INSTALLED then
    missing(installer.program .. " is not installed")
  elseif out.exit_code ~= 0 then
    missing(("%s failed: %s"):format(installer.program, (out.stderr:gsub("%s+$", ""))))
  end
  return out.stdout
end

--- The fact that lists an installer's tools.
---@param installer ToolInstaller
---@return FactDefinition
function tool_facts.installed(installer)
  return fact {
    summary = ("The tools that %s keeps, by name in lower case with `-` between words."):format(installer.program),
    details = "Each has its `folder`, its `version` unless it cannot run, its `extras`, the versions of all its "
      .. "`packages`, and the `additions` that were asked for beside it. `programs` says of each path whether it is "
      .. "`linked`, `absent` or `foreign`.",
    args = { tool_facts.global },
    per_user = true,
    private = true,
    success_codes = {},
    command = function(global)
      return installer.script(global, LIST, installer.record)
    end,
    parse = function(out)
      local root, bin, taken, rest = tool_facts.answer(out, installer):match("^(.-)\0(.-)\0(.-)\0(.*)$")
      local tools = {}
      for name, text, listed, linked in rest:gmatch("(.-)\0(.-)\0(.-)\0(.-)\0") do
        local record = text ~= "" and installer.parse_record(text)
        local tool = merge({ extras = json.list(), additions = {} }, record or nil)
        tool.folder, tool.packages, tool.programs = root .. "/" .. name, {}, {}
        for package, number in listed:gmatch("(%S+) (%S+)\n") do
          tool.packages[pip.normal(package)] = number
        end
        for _, program in ipairs(record and record.programs or {}) do
          local word = "/" .. program .. "/"
          local other = taken:find(word, 1, true) and "foreign" or "absent"
          tool.programs[bin .. "/" .. program] = linked:find(word, 1, true) and "linked" or other
        end
        tool.version = record and tool.packages[record.package] or nil
        tools[name] = tool
      end
      return tools
    end,
  }
end

--- The fact that asks an installer's index. `script` gets the tool's name and the requirements.
---@param installer ToolInstaller
---@param script string
---@param parse fun(text: string, name: string): string|false
---@return FactDefinition
function tool_facts.newest(installer, script, parse)
  return fact {
    summary = "The version to which an installed tool would be upgraded, or false if only the upgrade can tell.",
    details = "It may download packages to see which fit together.",
    returns = "string|false",
    args = {
      { "string", name = "tool", required = true, doc = "Its name, in lower case with `-` between words." },
      { "list", name = "requirements", required = true, doc = "What it and its additions must meet." },
      tool_facts.global,
    },
    per_user = true,
    success_codes = {},
    command = function(tool, requirements, global)
      return pip.without_traces(installer.script(global, script, tool, table.unpack(requirements)))
    end,
    parse = function(out, tool)
      return parse(tool_facts.answer(out, installer), tool)
    end,
  }
end

return tool_facts
