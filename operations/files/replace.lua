local edit = require "deploy.files.edit"
local patterns = require "operations.files._patterns"
local sshd = require "operations.files._sshd"
local sshd_config = require "operations.files._sshd_config"

---@param text string
---@param args table
---@param pattern string
---@return string new
---@return integer count
local function substitute(text, args, pattern)
  local replacement, whole = secret.reveal(args.replace), args.options .. pattern
  -- A secret is never read for escapes: a password may hold a backslash.
  if args.literal or secret.is(args.replace) then
    replacement = replacement:gsub("\\", "\\\\")
  end
  -- Where all lines end in CRLF, that is what a line break means, unless the call speaks of CR itself.
  if
    text:find("\r\n")
    and not regex.test([[(?:^|[^\r])\n|\r\r\n]], text)
    and not regex.test([[\r|\\r]], pattern .. replacement)
  then
    local new, count = substitute(text:gsub("\r\n", "\n"), args, pattern)
    return new:gsub("\n", "\r\n"), count
  elseif args.multiline then
    return regex.replace(whole, text, replacement)
  end
  local lines, total = edit.split(text, { patterns = { whole } }), 0
  for index, line in ipairs(lines) do
    local new, count = regex.replace(whole, line, replacement)
    lines[index], total = new, total + count
  end
  return edit.join(lines), total
end

--- Refuses a pattern that finds nothing, and has not done its work before, where pyinfra's sed would find something.
---@param text string
---@param args table
local function check_not_for_sed(text, args)
  local replacement = secret.reveal(args.replace)
  local as_sed = not args.literal and not replacement:find("\\") and patterns.from_sed(args.pattern)
  if as_sed and as_sed ~= args.pattern and not text:find(replacement, 1, true) then
    if select(2, substitute(text, args, as_sed)) > 0 then
      refuse(("`text` matches %s only as sed reads it; as a regex, that is [[%s]]"):format(args.path, as_sed))
    end
  end
end

--- Refuses where Ansible, which searches the whole file, would still have work to do. A match that only takes along
--- the space around a line does not count, nor does one whose replacement is there already.
---@param text string After the lines have been searched.
---@param args table
local function check_not_across_lines(text, args)
  local whole = merge(args, { multiline = true })
  for _, found in ipairs(regex.find_all(args.options .. args.pattern, text)) do
    local new = regex.test([[\S[^\n]*\n\s*\S]], found[0]) and substitute(found[0], whole, args.pattern)
    if new and (new == "" or not text:find(new, 1, true)) then
      local advice = "set `multiline = true` to replace that too, or `multiline = false` to search each line"
      refuse(("`text` has a match in %s that spans lines; %s"):format(args.path, advice))
    end
  end
end

--- Refuses to write a setting of sshd's that another overrides.
---@param text string
---@param args table
---@param seen table
local function check_effect(text, args, seen)
  local lines = edit.split(text)
  for index, line in ipairs(lines) do
    local is_own = line == secret.reveal(args.replace)
    local other = is_own and sshd.overrider(lines, { first = index, last = index }, args.path, seen)
    if other then
      local problem =
        "sshd takes %s from line %d of %s, so this has no effect; use files.line, which puts it above that"
      refuse(problem:format(other.keyword, other.number, other.path))
    end
  end
end

return edit.operation {
  summary = "Replace every match of a regex in a file.",
  details = "Each line is searched by itself, unless `text` asks for a line break. The file must exist. "
    .. "A replacement that would be replaced again, and so change the file on every run, is an error.",
  example = [[files.replace { path = "/etc/default/grub", text = "^GRUB_TIMEOUT=.*", replace = "GRUB_TIMEOUT=1" }]],
  args = {
    create = false,
    text = { "string", doc = "The regex to look for." },
    match = { "string", doc = "Another name for `text`." },
    replace = { "secret", required = true, doc = "What to put there. `\\1` and `\\g<name>` are groups." },
    literal = { "boolean", default = false, doc = "Take `text` and `replace` as they are, with no regex or groups." },
    multiline = {
      "boolean",
      doc = "true searches the whole file at once. If it is not given, a match that only this would find is an error.",
    },
    flags = { "list", doc = '"i" ignores case. "g" is accepted, and always holds.' },
  },
  prepare = function(args)
    local text, flags = args.text or args.match, table.concat(args.flags or {})
    if not text or text == "" or (args.text and args.match) then
      refuse("files.replace needs `text`, or else `match`, and it must not be empty")
    elseif flags:find("[^giI]") then
      refuse(('`flags` takes "i" and "g", not "%s"'):format(flags:match("[^giI]")))
    end
    args.options = flags:find("[iI]") and "(?imR)" or "(?mR)"
    args.pattern = args.literal and regex.escape(text) or text
    args.multiline = patterns.has_break(args.pattern) or args.multiline
    substitute("\n", args, args.pattern)
  end,
  observe = sshd.observe,
  edit = function(old, args, seen)
    if not seen.at.target.type then
      missing(args.path .. " does not exist")
    end
    local new, count = substitute(old, args, args.pattern)
    if count == 0 then
      check_not_for_sed(old, args)
    elseif new ~= old and substitute(new, args, args.pattern) ~= new then
      refuse(args.path .. " would change on every run, since `text` matches its own replacement; anchor it with ^ or $")
    end
    if args.multiline == nil then
      check_not_across_lines(new, args)
    end
    if sshd_config.main(args.path) then
      check_effect(new, args, seen)
    end
    return new
  end,
}
