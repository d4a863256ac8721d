local edit = require "deploy.files.edit"
local one_line = require "deploy.packages.apt_one_line"
local removal = require "deploy.files.removal"

return removal {
  summary = "A source's line in one of apt's lists. It stays if the file now has it twice.",
  args = { digest = { "string", required = true, doc = "Of the source's identity." } },
  edit = function(text, args)
    local lines, count = edit.split(text), 0
    edit.remove_all(lines, function(line)
      local source = one_line.parse(line)
      local is_own = source and hash.sha256(source.identity) == args.digest
      count = count + (is_own and 1 or 0)
      return is_own
    end)
    if count > 1 then
      return nil, "the file has it twice, and one is not the block's"
    end
    return edit.join(lines)
  end,
}
