-- A `line` that holds groups of the regex `match`.
local patterns = require "operations.files._patterns"

local backrefs = {}

--- The whole line that takes the place of one that matches.
---@param present string
---@param args table
---@return string
function backrefs.expand(present, args)
  -- No line holds a break, so two of them set the replacement apart from the text around the match.
  return (regex.replace(args.match, present, "\n" .. args.line .. "\n", 1)):match("\n(.*)\n")
end

--- Checks the arguments of a call with `backrefs`.
---@param args table
function backrefs.check(args)
  if not args.match or not args.present then
    refuse("`backrefs` rewrites a line that is there, so it needs `match` and cannot go with `present = false`")
  elseif secret.is(args.line) then
    refuse("`backrefs` would misread a backslash in a secret; write the whole `line` without it")
  elseif args.line:find("[\0-\8]") then
    refuse([=[`line` holds a control character, which is what "\1" is between quotes; write it as [[\1]]]=])
  elseif patterns.has_break(args.match) or args.line:gsub("\\\\", ""):find("\\n") then
    refuse("`backrefs` works within one line; use files.replace for several lines")
  end
  -- This refuses a group that the regex does not have.
  regex.replace(args.match, "", args.line)
end

--- Refuses a result that the next run would change again.
---@param once Lines
---@param twice Lines The result of editing `once`.
---@param written table<string, true> The lines that the first edit wrote.
---@param path string
function backrefs.check_settled(once, twice, written, path)
  for index, line in ipairs(once) do
    if twice[index] ~= line and written[line] then
      refuse(
        ("line %d of %s would change on every run, since `match` finds its own replacement; "):format(index, path)
          .. "let `match` take in what `line` adds, outside the groups"
      )
    elseif twice[index] ~= line then
      refuse(
        ("`match` also finds line %d of %s, which the next run would change; "):format(index, path)
          .. "narrow it, or set `multiple = true` to change every match"
      )
    end
  end
end

return backrefs
