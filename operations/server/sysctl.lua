local files = require "operations.server._sysctl_files"
local sysctl = require "deploy.tools.sysctl"

---@param args table
---@param seen table
---@return Change
local function set(args, seen)
  local wanted = sysctl.printed(args.key, args.value)
  return change.update {
    target = args.key,
    before = seen.value,
    after = wanted,
    run = sh([[printf '%s\n' "$2" | cat >"$1"]], args.file, args.value),
    expect = {
      -- All are read again, since one setting may move others.
      [facts.server.sysctl] = {
        about = sysctl.spellings(args.key),
        update = function(old, key)
          return sysctl.file(key) == args.file and wanted or old
        end,
      },
    },
    stale = {},
  }
end

return operation {
  summary = "Set a kernel setting, and keep it in a file for the next boot if asked.",
  details = "A value that the kernel rejects is not written to the file. "
    .. "A module's settings hold after a boot only if it is loaded early, as `server.modprobe` with `persist` has it.",
  example = [[server.sysctl { key = "net.ipv4.ip_forward", value = 1, persist = true }]],
  subject = "key",
  args = {
    key = { "string", required = true, doc = "The setting's name." },
    value = { "string|integer|boolean|list", doc = "Its value. A list is joined with spaces; true is 1." },
    persist = { "boolean", doc = "true also keeps it for the next boot." },
    persist_file = {
      "path",
      doc = "The file, which a boot must read and no later one may contradict. By default `/etc/sysctl.conf` "
        .. "where that is so, and else `/etc/sysctl.d/zz-deploy.conf`.",
    },
    ignore_unknown = { "boolean", default = false, doc = "Do nothing if the kernel does not have the setting." },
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
    elseif args.present and args.persist_file and args.persist == nil then
      refuse("`persist_file` has no effect without `persist = true`")
    end
    local text = type(value) == "table" and table.concat(value, " ")
      or type(value) == "boolean" and (value and 1 or 0)
      or value
    args.file, args.value = sysctl.file(args.key), tostring(text)
    if args.value:find("[\r\n]") then
      refuse("`value` holds a line break")
    end
  end,
  observe = function(args, seen)
    local wanted = { value = args.present and facts.server.sysctl(args.key) }
    return (args.persist or not args.present) and files.observe(args, seen, wanted) or wanted
  end,
  owns = function(args, seen)
    return args.present and seen.files and files.owns(args, seen)
  end,
  plan = function(args, seen)
    if args.present and not seen.value and args.ignore_unknown then
      return nil, "the kernel does not have it"
    elseif args.present and not seen.value then
      missing(("the kernel has no setting %s; its module may not be loaded"):format(args.key))
    end
    local changes = seen.files and files.plan(args, seen) or {}
    if args.present and not sysctl.satisfies(args.key, seen.value, args.value) then
      table.insert(changes, 1, set(args, seen))
    end
    return changes
  end,
}
