local engine = require "deploy.tools.docker"

return fact {
  summary = "Volumes by name: `driver`, `labels`, `options` and `mountpoint`.",
  args = { engine.argument },
  per_user = true,
  success_codes = {},
  command = function(name)
    return engine.inspect_all(name, "volume")
  end,
  parse = function(out, name)
    local volumes = {}
    for _, found in ipairs(engine.inspected(out, name)) do
      volumes[found.Name] = {
        driver = found.Driver,
        labels = found.Labels or {},
        options = found.Options or {},
        mountpoint = found.Mountpoint,
      }
    end
    return volumes
  end,
}
