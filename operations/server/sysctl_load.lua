local sysctl = require "deploy.tools.sysctl"

-- Some versions of sysctl exit with 0 although the kernel took no value.
local LOAD = [[PATH=$PATH:/usr/sbin:/sbin
{ said=$(LC_ALL=C sysctl "$@" 2>&1 >&3); } 3>&1
code=$?
[ -z "$said" ] || printf '%s\n' "$said" >&2
case $said in *'": Invalid argument'* | *'": Read-only file system'*) exit 1;; esac
exit $code]]

---@param args table
---@param seen table
---@return boolean
local function has_all(args, seen)
  for key, wanted in pairs(args.unless) do
    local held = seen.values[key]
    if held and not sysctl.satisfies(key, held, tostring(wanted)) or not (held or args.ignore_unknown) then
      return false
    end
  end
  return true
end

return operation {
  summary = "Give the kernel every setting in a file, with `sysctl -p`.",
  details = "It is an action, unless `unless` holds. For one setting, use `server.sysctl`.",
  example = [[server.sysctl_load { path = "/etc/sysctl.d/90-app.conf", unless = { ["vm.swappiness"] = 10 } }]],
  subject = "path",
  args = {
    path = { "path", required = true, doc = "The file." },
    unless = { "table", doc = "Values by key. Nothing is done if the kernel has them all." },
    ignore_unknown = { "boolean", default = false, doc = "Pass over the keys that the kernel does not have." },
  },
  observe = function(args)
    local values = {}
    for key in pairs(args.unless or {}) do
      values[key] = facts.server.sysctl(key)
    end
    return { values = values, file = fs.lookup(args.path, { follow = true, detail = "content" }) }
  end,
  plan = function(args, seen)
    if args.unless and has_all(args, seen) then
      return nil, "the kernel has the values"
    elseif not seen.file.content then
      missing(args.path .. " is no file")
    end
    local listed, keys = {}, {}
    for line in seen.file.content:gmatch("[^\n]+") do
      local key, value = line:match("^%s*%-?([^#;%s=]+)%s*=(.*)$")
      if key then
        listed[sysctl.path(key)] = sysctl.printed(key, value)
        table.move(sysctl.spellings(key), 1, 2, #keys + 1, keys)
      end
    end
    local run = args.ignore_unknown and sh(LOAD, "-e", "-p", seen.file.path) or sh(LOAD, "-p", seen.file.path)
    run.label = "sysctl -p " .. args.path
    return change.run {
      target = "the settings in " .. args.path,
      run = run,
      expect = {
        [facts.server.sysctl] = {
          about = keys,
          update = function(old, key)
            return old and (listed[sysctl.path(key)] or old)
          end,
        },
      },
      stale = {},
    }
  end,
}
