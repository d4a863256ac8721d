return fact {
  summary = "The file system that holds a path: its `mount` point, and its `total`, `used` and `available` MiB.",
  example = [[host:get(facts.server.disk("/var")).available]],
  args = { { "path", name = "path", default = "/", doc = "Any path that exists." } },
  command = function(path)
    return { "df", "-Pk", "--", path }
  end,
  parse = function(out)
    local total, used, available, mount = out.stdout:match("%s(%d+)%s+(%d+)%s+(%d+)%s+[%d%%-]+%s+(/[^\n]*)\n$")
    if not total then
      refuse("df gave no figures")
    end
    return {
      mount = mount,
      total = tonumber(total) // 1024,
      used = tonumber(used) // 1024,
      available = tonumber(available) // 1024,
    }
  end,
}
