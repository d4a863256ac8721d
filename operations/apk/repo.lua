local address = require "deploy.commands.address"
local lines = require "deploy.packages.source_list"

---@param line string
---@return string
local function normal(line)
  return (line:gsub("%s+", " "):match("^ ?(.-)/* ?$"))
end

return operation {
  summary = "Keep a repository in `/etc/apk/repositories`, or out of it.",
  details = "Other lines stay. apk fetches a new repository's index when it first needs it.",
  example = [[apk.repo { src = "https://dl-cdn.alpinelinux.org/alpine/edge/testing", tag = "testing" }]],
  subject = "src",
  args = {
    src = { "string", required = true, doc = "Its URL, or a folder on the host." },
    tag = { "string", doc = "Use it only for packages that are asked for as `name@TAG`." },
    present = { "boolean", default = true, doc = "false removes it." },
  },
  prepare = function(args)
    args.tag = args.tag and args.tag:gsub("^@", "")
    if not regex.test([[^(\w+://|/)\S+$]], args.src) then
      refuse(("`src` must be a URL or an absolute path without spaces, not %q"):format(args.src))
    elseif args.tag and not args.tag:find("^[%w_.-]+$") then
      refuse(("`tag` must be one word, not %q"):format(args.tag))
    end
  end,
  steps = function(args)
    local wanted = (args.tag and "@" .. args.tag .. " " or "") .. args.src
    local function judge(line)
      -- A line with another login is replaced.
      if normal((address.split(line))) == normal((address.split(wanted))) then
        return normal(line) == normal(wanted)
      end
    end
    return step(lines, { path = "/etc/apk/repositories", line = args.present and wanted or nil, judge = judge })
  end,
}
