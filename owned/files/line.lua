local edit = require "deploy.files.edit"
local removal = require "deploy.files.removal"

return removal {
  summary = "A line of a file. It stays if the file now has it twice, since either may be someone else's.",
  args = { digest = { "string", required = true } },
  edit = function(text, args)
    local lines, own = edit.split(text), nil
    for index, line in ipairs(lines) do
      local digest = hash.sha256(line)
      if digest == args.digest or digest == (args.pending or {}).digest then
        if own then
          return nil, ("lines %d and %d are the same, and one is not the block's"):format(own, index)
        end
        own = index
      end
    end
    if own then
      edit.remove(lines, own)
    end
    return edit.join(lines)
  end,
}
