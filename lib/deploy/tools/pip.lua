-- Running pip.

local pip = {}

local NOT_INSTALLED = 127
local RUN = [[
program=$1; shift
command -v "$program" >/dev/null || [ "$program" != pip ] || program=pip3
command -v "$program" >/dev/null || exit 127
exec "$program" "$@"]]

pip.argument =
  { "string", name = "pip", default = "pip", doc = "The program, such as `/srv/venv/bin/pip`. `pip` may be `pip3`." }

---@param program string
---@param ... string[] Lists of words.
---@return Command
function pip.command(program, ...)
  local command = sh(RUN, program)
  for _, words in ipairs { ... } do
    table.move(words, 1, #words, #command + 1, command)
  end
  command.env = { PIP_DISABLE_PIP_VERSION_CHECK = "1", PIP_NO_INPUT = "1", PYTHONUTF8 = "1" }
  return command
end

--- The same, leaving no cache and no bytecode.
---@param program string
---@param ... string[]
---@return Command
function pip.read(program, ...)
  local command = pip.command(program, ...)
  command.env = merge(command.env, { PIP_NO_CACHE_DIR = "1", PYTHONDONTWRITEBYTECODE = "1" })
  return command
end

---@param out Output
---@param program string
---@return string
function pip.answer(out, program)
  if out.exit_code == NOT_INSTALLED then
    missing(program .. " is not installed")
  elseif out.exit_code ~= 0 then
    refuse(("%s failed: %s"):format(program, out.stderr:match("([^\n]*)%s*$")))
  end
  return out.stdout
end

--- `Foo_Bar` and `foo-bar` are one package.
---@param name string
---@return string
function pip.normal(name)
  return (name:lower():gsub("[-_.]+", "-"))
end

return pip
