local config = require "operations.server._config"
local sysctl = require "deploy.tools.sysctl"

--- As the kernel prints it back, which is in decimal.
---@param value string
---@return string
local function plain(value)
  return (
    sysctl.tidy(value):gsub("%S+", function(word)
      return word:find("^0x%x+$") and #word < 18 and tostring(tonumber(word))
    end)
  )
end

---@param args table
---@param seen table
---@return Change
local function set(args, seen)
  local wanted = plain(args.value)
  return change.update {
    target = args.key,
    before = seen.value,
    after = wanted,
    run = sh([[printf '%s\n' "$2" | cat >"$1"]], args.file, args.value),
    expect = {
      -- All are read again, since one setting may move others.
      [facts.server.sysctl] = function(old, key)
        return sysctl.file(key) == args.file and wanted or old
      end,
    },
    stale = {},
  }
end

return operation {
  summary = "Set a kernel setting, and keep it in a file for the next boot if asked.",
  details = "A value that the kernel rejects is not written to the file. "
    .. "Only `net.*` settings are tested against a real kernel, since a namespace can hold no others.",
  example = [[server.sysctl { key = "net.ipv4.ip_forward", value = 1, persist = true }]],
  subject = "key",
  args = {
    key = { "string", required = true, doc = "The setting's name." },
    value = { "string|integer|boolean|list", doc = "Its value. A list is joined with spaces; true is 1." },
    persist = { "boolean", default = false, doc = "Also keep it in `persist_file`." },
    persist_file = { "path", default = "/etc/sysctl.conf", doc = "The file, such as one in `/etc/sysctl.d`." },
    present = {
      "boolean",
      default = true,
      doc = "false removes it from `persist_file`, and leaves the kernel as it is.",
    },
  },
  prepare = function(args)
    local value = args.value
    if args.present and value == nil then
      refuse("server.sysctl needs `value`, unless `present = false`")
    end
    local text = type(value) == "table" and table.concat(value, " ")
      or type(value) == "boolean" and (value and 1 or 0)
      or value
    args.file, args.value = sysctl.file(args.key), tostring(text)
    if args.value:find("[\r\n]") then
      refuse("`value` holds a line break")
    end
  end,
  observe = function(args)
    return {
      value = args.present and facts.server.sysctl(args.key),
      file = (args.persist or not args.present) and config.look(args.persist_file),
    }
  end,
  plan = function(args, seen)
    if args.present and not seen.value then
      missing(("the kernel has no setting %s; its module may not be loaded"):format(args.key))
    end
    local changes = { args.present and plain(seen.value) ~= plain(args.value) and set(args, seen) or nil }
    changes[#changes + 1] = seen.file
      and config.edit(args.persist_file, seen.file, function(lines)
        config.set(lines, args.present and args.key .. " = " .. args.value or nil, function(line)
          local key, value = line:match("^%s*%-?([^#;%s=]+)%s*=(.*)$")
          if key and sysctl.path(key) == sysctl.path(args.key) then
            return plain(value) == plain(args.value)
          end
        end)
      end)
    return changes
  end,
}
