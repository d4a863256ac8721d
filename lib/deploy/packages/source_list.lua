-- A list of sources, one a line, in a file that others write too.
local edit = require "deploy.files.edit"

--- `judge(line)` gives true for a line that is right, false for one that it replaces, and nil for anyone else's.
--- `line` is the wanted one, or nil to remove. With `prune`, a file that is left empty is removed.
return operation {
  observe = function(args, seen)
    return edit.observe(args.path, {}, seen)
  end,
  plan = function(args, seen)
    local lines, position = edit.split(seen.at.target.content or ""), nil
    local kept = not args.line
    for index = #lines, 1, -1 do
      local verdict = args.judge(lines[index])
      if verdict and args.line then
        kept = true
      elseif verdict ~= nil then
        edit.remove(lines, index)
        position = index
      end
    end
    if not kept then
      edit.insert(lines, position or #lines + 1, args.line)
    elseif position and #lines == 0 and args.prune and seen.at.entry.type == "file" then
      return change.delete { target = args.path, run = fs.remove { path = args.path } }
    end
    local mode = args.line and fs.content(args.line).private and "600" or "644"
    return edit.plan(args.path, { mode = not seen.at.target.type and mode or nil }, seen, function()
      return edit.join(lines)
    end)
  end,
}
