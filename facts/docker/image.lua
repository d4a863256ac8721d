local engine = require "deploy.tools.docker"

return fact {
  summary = "An image's `id`, `tags` and `labels`, or false if the host does not have it.",
  args = { { "string", name = "image", required = true, doc = "Its name or id." }, engine.argument },
  per_user = true,
  success_codes = {},
  command = function(image, name)
    return engine.command(name, { "image", "inspect", "--", image })
  end,
  parse = function(out, _, name)
    local image = engine.inspected(out, name)[1]
    local labels = image and image.Config and image.Config.Labels
    return image and { id = engine.id(image.Id), tags = json.list(image.RepoTags), labels = labels or {} } or false
  end,
}
