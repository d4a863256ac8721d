-- A source as just the words of its line, so that the same repository with other options is another source.
local edit = require "deploy.files.edit"

local literal = {}

---@param line string
---@return string words With single spaces, and without a comment.
---@return string? enabled The line without the `#` that disables it, if it has one.
local function read(line)
  local enabled = line:match("^%s*#%s*(.*)$")
  return ((enabled or line):gsub("#.*", ""):gsub("%s+", " "):match("^ ?(.-) ?$")), enabled
end

--- The new texts of the `.list` files that must change, by path.
---@param args table
---@param files SourceFile[]
---@return table<string, string>
function literal.revise(args, files)
  local wanted, texts, own, is_listed = read(args.src), {}, edit.split(""), false
  for _, file in ipairs(files) do
    local lines = edit.split(file.path:find("%.list$") and file.text or "")
    for number = #lines, 1, -1 do
      local words, enabled = read(lines[number])
      is_listed = is_listed or words == wanted
      if words == wanted and args.present == (enabled ~= nil) then
        edit.splice(lines, number, number, { enabled })
        texts[file.path] = edit.join(lines)
      end
    end
    own = file.path == args.path and lines or own
  end
  if args.present and not is_listed then
    edit.insert(own, #own + 1, wanted)
    texts[args.path] = edit.join(own)
  end
  return texts
end

return literal
