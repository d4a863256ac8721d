local source = require "deploy.packages.source"

return operation {
  summary = "Give some versions of packages a priority, in a file of its own under `/etc/apt/preferences.d`.",
  details = "It installs nothing. A priority above 1000 allows a downgrade, and one below 0 forbids those versions. "
    .. "Two pins that start with the same package each need a `filename`.",
  example = [[apt.pin { packages = "nginx*", pin = "version 1.22.*", priority = 1001 }]],
  subject = "packages",
  args = {
    packages = { "list", required = true, doc = "Names, which may hold `*`." },
    pin = { "string", doc = "Such as `version 1.22.*`, `release a=stable` or `origin example.org`." },
    priority = { "integer", default = 990, doc = "Their priority; apt's usual one is 500." },
    filename = {
      "string",
      default = function(args)
        return (tostring(args.packages[1]):gsub("^%*$", "all"):gsub("^%W+", ""):gsub("%W+$", ""):gsub("%W", "-"))
      end,
      doc = "The file's name without `.pref`; by default it is made from the first package's.",
    },
    present = { "boolean", default = true, doc = "false removes the file." },
  },
  prepare = function(args)
    source.check_one_line(args)
    source.check_file_name("filename", args.filename)
    if #args.packages == 0 then
      refuse("`packages` is empty")
    elseif args.present and not regex.test([[^(version|release|origin) +\S]], args.pin or "") then
      refuse('`pin` must start with `version`, `release` or `origin`: pin = "version 1.22.*"')
    elseif args.priority == 0 or math.abs(args.priority) > 32767 then
      refuse("`priority` must be between -32767 and 32767, and not 0")
    end
  end,
  owns = "steps",
  steps = function(args)
    local stanza = "Package: %s\nPin: %s\nPin-Priority: %d\n"
    local content = args.present and stanza:format(table.concat(args.packages, " "), args.pin, args.priority)
    local path = ("/etc/apt/preferences.d/%s.pref"):format(args.filename)
    return source.file(path, content, "give each pin its own `filename`")
  end,
}
