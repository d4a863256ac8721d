local npm = require "deploy.tools.npm"

return fact {
  summary = "The version of each npm package by name: the global ones, or those that a project declares and has.",
  args = { npm.directory_argument },
  requires = "npm",
  success_codes = {},
  paths = function(directory)
    return directory and { directory .. "/package.json", directory .. "/node_modules" } or {}
  end,
  command = function(directory)
    return npm.read(directory, "ls", "--depth=0")
  end,
  parse = function(out)
    local tree, problem = npm.answer(out)
    -- ELSPROBLEMS means only that some package is lacking or surplus.
    if problem and problem.code ~= "ELSPROBLEMS" and problem.code ~= "ENOENT" then
      refuse("npm failed: " .. problem.summary)
    end
    local versions = {}
    for name, package in pairs(tree and tree.dependencies or {}) do
      versions[name] = not package.extraneous and package.version or nil
    end
    return versions
  end,
}
