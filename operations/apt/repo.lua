local address = require "deploy.commands.address"
local lines = require "deploy.packages.source_list"
local source = require "deploy.packages.source"

local MAIN, FOLDER = "/etc/apt/sources.list", "/etc/apt/sources.list.d"
local ENTRY = [=[^\s*(deb|deb-src)\s+(?:\[([^\]]*)\]\s*)?(\w[\w+-]*:\S+?)/*\s+([^\s#]+)([^#]*)]=]

---@param text string
---@return string
local function sorted_words(text)
  local words = regex.split([[\s+]], text:match("^%s*(.-)%s*$"))
  table.sort(words)
  return table.concat(words, " ")
end

--- Which source a line names, and its options with its login; both whatever their spacing and order.
---@param line string
---@return string? identity
---@return string? options
local function parse(line)
  local found = regex.match(ENTRY, line)
  if found and (found[4]:sub(-1) == "/") == not found[5]:find("%S") then
    local identity = table.concat({ found[1], (address.split(found[3])), found[4], sorted_words(found[5]) }, " ")
    return identity, sorted_words(found[2] or "") .. " " .. found[3]
  end
end

--- The files that name the source, with whether one of their lines is right.
---@param seen table
---@param judge fun(line: string): boolean?
---@return table<string, boolean>
local function holders(seen, judge)
  local contents, found = { [MAIN] = seen.main.content }, {}
  for _, entry in ipairs(seen.folder.entries or {}) do
    contents[FOLDER .. "/" .. entry.path] = entry.path:find("^[^/]+%.list$") and entry.content or nil
  end
  for path, content in pairs(contents) do
    for line in content:gmatch("[^\r\n]+") do
      local verdict = judge(line)
      if verdict ~= nil then
        found[path] = found[path] or verdict
      end
    end
  end
  return found
end

return operation {
  summary = "Keep a one-line source in apt's lists, or out of them.",
  details = "A line for the same source in any `.list` file counts; if its options or login differ, it is replaced "
    .. "where it stands. Other lines stay. The index is not refreshed.",
  example = [[apt.repo { src = "deb https://deb.debian.org/debian bookworm-backports main", filename = "backports" }]],
  subject = "src",
  args = {
    src = { "string", required = true, doc = "The line, as in `deb [options] URL suite components`." },
    present = { "boolean", default = true, doc = "false removes it from every list." },
    filename = { "string", doc = "Add it to `sources.list.d/FILENAME.list` in place of `sources.list`." },
  },
  prepare = function(args)
    source.check_one_line(args)
    source.check_file_name("filename", args.filename or "unused")
    if not parse(args.src) then
      refuse(("`src` must read as in `deb [options] URL suite components` or `deb URL ./`, not %q"):format(args.src))
    end
  end,
  observe = function()
    return {
      main = fs.lookup(MAIN, { follow = true, detail = "content" }),
      folder = fs.lookup(FOLDER, { follow = true, detail = "content", tree = true }),
    }
  end,
  steps = function(args, seen)
    local identity, options = parse(args.src)
    local function judge(line)
      local other, other_options = parse(line)
      if other == identity then
        return other_options == options
      end
    end
    local found, steps = holders(seen, judge), {}
    if args.present and not next(found) then
      found[args.filename and ("%s/%s.list"):format(FOLDER, (args.filename:gsub("%.list$", ""))) or MAIN] = false
    end
    for path, is_right in pairs(found) do
      local edit = { path = path, line = args.present and args.src or nil, judge = judge, prune = path ~= MAIN }
      steps[#steps + 1] = not (is_right and args.present) and step(lines, edit) or nil
    end
    return steps, args.present and "it is listed" or "it is not listed"
  end,
}
