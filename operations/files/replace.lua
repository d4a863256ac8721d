local edit = require "deploy.files.edit"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"

---@param text string
---@param args table
---@return string
local function substitute(text, args)
  local replacement = secret.reveal(args.replace)
  -- A secret is never read for escapes: a password may hold a backslash.
  if args.literal or secret.is(args.replace) then
    replacement = replacement:gsub("\\", "\\\\")
  end
  if args.multiline then
    return (regex.replace(args.pattern, text, replacement))
  end
  local lines = edit.split(text)
  for index, line in ipairs(lines) do
    lines[index] = regex.replace(args.pattern, line, replacement)
  end
  return edit.join(lines)
end

return operation {
  summary = "Replace every match of a regex in a file.",
  details = "Each line is searched by itself. The file must exist. "
    .. "A replacement that would be replaced again, and so change the file on every run, is an error.",
  example = [[files.replace { path = "/etc/default/grub", text = "^GRUB_TIMEOUT=.*", replace = "GRUB_TIMEOUT=1" }]],
  subject = "path",
  args = merge(owner.args, {
    path = { "path", required = true, doc = "The file. A symbolic link is followed." },
    text = { "string", doc = "The regex to look for." },
    match = { "string", doc = "Another name for `text`." },
    replace = { "secret", required = true, doc = "What to put there. `\\1` and `\\g<name>` are groups." },
    literal = { "boolean", default = false, doc = "Take `text` and `replace` as they are, with no regex or groups." },
    multiline = { "boolean", default = false, doc = "Search the whole file at once, so that a match can span lines." },
    flags = { "list", doc = '"i" ignores case. "g" is accepted, and always holds.' },
    validate = paths.validate,
    backup = paths.backup,
  }),
  prepare = function(args)
    local text, flags = args.text or args.match, table.concat(args.flags or {})
    if not text or text == "" or (args.text and args.match) then
      refuse("files.replace needs `text`, or else `match`, and it must not be empty")
    elseif flags:find("[^giI]") then
      refuse(('`flags` takes "i" and "g", not "%s"'):format(flags:match("[^giI]")))
    end
    paths.check_validate(args)
    args.pattern = (flags:find("[iI]") and "(?imR)" or "(?mR)") .. (args.literal and regex.escape(text) or text)
    substitute("\n", args)
  end,
  observe = function(args, seen)
    return edit.observe(args.path, args, seen)
  end,
  plan = function(args, seen)
    if not seen.at.target.type then
      missing(args.path .. " does not exist")
    end
    return edit.plan(args.path, args, seen, function(old)
      local new = substitute(old, args)
      if new ~= old and substitute(new, args) ~= new then
        refuse(
          args.path .. " would change on every run, since `text` matches its own replacement; anchor it with ^ or $"
        )
      end
      return new
    end)
  end,
}
