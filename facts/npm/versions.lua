local npm = require "deploy.tools.npm"

return fact {
  summary = "The versions in the registry that a spec such as `pm2@latest` or `pm2@^5` stands for.",
  args = {
    { "string", name = "spec", required = true, doc = "A name, with a tag or a range." },
    npm.directory_argument,
  },
  requires = "npm",
  success_codes = {},
  command = function(spec, directory)
    return npm.read(directory, "view", "--fetch-retries=0", "--", spec, "version")
  end,
  parse = function(out, spec)
    local versions, problem = npm.answer(out)
    if problem or not versions then
      refuse(("npm cannot find %s: %s"):format(spec, problem and problem.summary or "no version fits"))
    end
    return type(versions) == "table" and versions or { versions }
  end,
}
