return operation {
  summary = "An npm package. In a project, npm keeps its files for any other that needs them.",
  args = { package = { "string", required = true }, directory = { "path" } },
  observe = function()
    return { program = facts.server.which "npm" }
  end,
  steps = function(args, seen)
    local removal = { packages = args.package, directory = args.directory, present = false }
    return seen.program and step("npm.packages", removal) or nil
  end,
}
