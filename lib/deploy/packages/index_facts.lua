-- The facts about a package manager's index.
local index = {}

--- Shell text that leaves the files which match `patterns` as the arguments.
---@param patterns string
---@return string
local function existing(patterns)
  return ([[set --; for file in %s; do [ ! -f "$file" ] || set -- "$@" "$file"; done]]):format(patterns) .. "\n"
end

---@param tool string
---@param patterns string Shell patterns for the index's files.
---@return FactDefinition
function index.hash(tool, patterns)
  return fact {
    summary = ("A hash of the content of %s's index, or false if there is none."):format(tool),
    returns = "string|false",
    requires = tool,
    command = function()
      return sh(existing(patterns) .. [[[ $# = 0 ] || sha256sum "$@"]])
    end,
    parse = function(out)
      return out.stdout ~= "" and hash.sha256(out.stdout)
    end,
  }
end

---@param tool string
---@param patterns string
---@param stamp string
---@return FactDefinition
function index.last_update(tool, patterns, stamp)
  return fact {
    summary = ("The last %s update by an operation: its `age` in seconds and a hash of its `sources`."):format(tool),
    details = "It is false if there was none, or if the index has been removed since.",
    returns = "{ age: integer, sources: string }|false",
    command = function()
      return sh(existing(patterns) .. ("[ $# = 0 ] || [ ! -e %s ] || { date +%%s; cat %s; }"):format(stamp, stamp))
    end,
    parse = function(out)
      local now, time, sources = out.stdout:match("^(%d+)\nformat=1 time=(%d+) sources=(%x+)\n$")
      return now and { age = tonumber(now) - tonumber(time), sources = sources }
    end,
  }
end

return index
