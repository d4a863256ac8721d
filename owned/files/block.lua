local edit = require "deploy.files.edit"
local markers = require "deploy.files.markers"
local removal = require "deploy.files.removal"

return removal {
  summary = "A block of a file, with its markers. It stays if its lines have been changed.",
  args = {
    first = { "string", required = true },
    last = { "string", required = true },
    digest = { "string", required = true },
  },
  edit = function(text, args)
    local lines = edit.split(text, markers.wanted(args.first, args.last))
    local spans = markers.find(lines, args.first, args.last, args.path)
    for index = #spans, 1, -1 do
      local span = spans[index]
      local digest = markers.digest(lines, span)
      if digest ~= args.digest and digest ~= (args.pending or {}).digest then
        return nil, "it has been changed since"
      end
      edit.splice(lines, span.first, span.last, {})
    end
    return edit.join(lines)
  end,
}
