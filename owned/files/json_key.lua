local document = require "deploy.files.json"
local removal = require "deploy.files.removal"

return removal {
  summary = "A key of a JSON file. It stays if its value has been changed, or if it was made for keys and has some.",
  args = { names = { "list", required = true }, digest = { "string", required = true } },
  edit = function(text, args)
    local digest = document.digest_at(text, args.names, args.path)
    if digest and digest ~= args.digest and digest ~= (args.pending or {}).digest then
      return nil, "its value has been changed since"
    end
    return document.remove(text, args.names, args.path)
  end,
}
