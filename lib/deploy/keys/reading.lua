-- What the facts about keys and certificates share. None of them lets a private key leave the host.
local reading = {}

---@type Argument
reading.path = { "path", name = "path", required = true, doc = "The file, as an absolute path. A link is followed." }

---@param path string
---@return string[]
function reading.paths(path)
  return { path }
end

-- Shell text that ends with no output if "$1" is absent, fails if it cannot be read, and else prints a first line.
local OPEN = [[
[ ! -e "$1" ] || [ -f "$1" ] || { printf '%s is not a file\n' "$1" >&2; exit 1; }
why=$(head -c 1 -- "$1" 2>&1 >/dev/null) ||
  case $why in *"No such file"* | *"Not a directory"*) exit 0 ;; *) printf '%s\n' "$why" >&2; exit 1 ;; esac
echo found
]]

--- Shell text that prints the PEM blocks of "$1" that have this label. One that is cut short ends where the next
--- begins, since that may be a private key.
---@param label string A basic regular expression.
---@return string
function reading.blocks(label)
  return ([=[sed -n '/^[^-]\{0,3\}-----BEGIN %s-----[[:space:]]*$/,/-----/p' <"$1"]=]):format(label)
end

--- A fact that is false if the file is absent, whether or not `program` is installed.
---@param definition table With `script`, `parse` for what that prints, and the `program` that it needs, if any.
---@return FactDefinition
function reading.fact(definition)
  local program = definition.program
  local check = program and ("command -v %s >/dev/null || { echo no program; exit 0; }\n"):format(program) or ""
  return fact {
    summary = definition.summary,
    details = definition.details,
    example = definition.example,
    returns = "table|false",
    args = { reading.path },
    paths = reading.paths,
    command = function(path)
      return sh(OPEN .. check .. definition.script, path)
    end,
    parse = function(out)
      local printed = out.stdout:match("^found\n(.*)")
      if printed == "no program\n" then
        missing(program .. " is not installed")
      end
      return printed ~= nil and definition.parse(printed)
    end,
  }
end

return reading
