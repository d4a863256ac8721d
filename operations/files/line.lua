local backrefs = require "operations.files._backrefs"
local check_literal = require "operations.files._literal_line"
local edit = require "deploy.files.edit"
local patterns = require "operations.files._patterns"
local sshd = require "operations.files._sshd"
local sshd_config = require "operations.files._sshd_config"

--- Where sshd's lines go depends on all the others, and `backrefs` compares whole results.
---@param text string
---@param line string?
---@param args table
---@return Lines
local function split(text, line, args)
  local needs_all = args.backrefs or sshd_config.main(args.path)
  return edit.split(text, not needs_all and patterns.wanted({ line }, args.match, args.before, args.after) or nil)
end

--- The numbers of the lines that `match` finds, as a set.
---@param lines Lines
---@param args table
---@return table<integer, true>
local function matching(lines, args)
  local found = {}
  for _, span in ipairs(args.match and patterns.find(lines, args.match) or {}) do
    if span.last > span.first then
      local problem = "`match` spans lines %d to %d of %s; use files.replace for several lines"
      refuse(problem:format(span.first, span.last, args.path))
    end
    found[span.first] = true
  end
  return found
end

---@class Candidate
---@field index integer
---@field wanted string What the line should be.

--- The lines that the call is about, in order, and where a new line goes.
---@param lines Lines
---@param line string
---@param args table
---@return Candidate[] candidates
---@return integer position
---@return boolean is_for_sshd
local function candidates(lines, line, args)
  local matches, found, placed = matching(lines, args), {}, {}
  for index, present in ipairs(lines) do
    if args.backrefs and matches[index] then
      found[#found + 1], placed[#placed + 1] = { index = index, wanted = backrefs.expand(present, args) }, index
    elseif not args.backrefs and (present == line or matches[index]) then
      found[#found + 1], placed[#placed + 1] = { index = index, wanted = line }, present == line and index or nil
    end
  end
  local new = args.backrefs and { found[1] and found[1].wanted } or { line }
  local is_in_scope, position = sshd.scope(lines, args, new, patterns.position(lines, args.before, args.after), placed)
  local within = {}
  for _, candidate in ipairs(found) do
    within[#within + 1] = (not is_in_scope or is_in_scope(candidate.index)) and candidate or nil
  end
  return within, position or #lines + 1, is_in_scope ~= nil
end

--- The last of the candidates, but a comment only if there is no other.
---@param lines Lines
---@param found Candidate[]
---@param is_for_sshd boolean
---@param args table
---@return Candidate?
local function choose(lines, found, is_for_sshd, args)
  local setting, comment
  for _, candidate in ipairs(found) do
    local present = lines[candidate.index]
    if (args.backrefs or present ~= candidate.wanted) and present:find("^%s*[#;]") then
      comment = candidate
    else
      setting = candidate
    end
    -- A later value has no effect, and may be the one that this line was moved above.
    local right = is_for_sshd and present == candidate.wanted and sshd_config.setting(present)
    if right and not right.is_repeated then
      break
    end
  end
  return setting or comment
end

--- Gives the lines that it wrote, as a set.
---@param lines Lines
---@param line string
---@param args table
---@param seen table
---@return table<string, true>
local function ensure(lines, line, args, seen)
  local found, position, is_for_sshd = candidates(lines, line, args)
  local kept = args.multiple and found or { choose(lines, found, is_for_sshd, args) }
  if not kept[1] and not args.backrefs then
    edit.insert(lines, position, line)
    kept[1] = { index = position, wanted = line }
  elseif kept[1] and args.exclusive then
    local others, own = {}, kept[1].index
    for _, candidate in ipairs(found) do
      others[candidate.index] = candidate ~= kept[1]
      own = candidate.index < kept[1].index and own - 1 or own
    end
    edit.remove_all(lines, function(_, index)
      return others[index]
    end)
    kept[1].index = own
  end
  local written = {}
  for _, own in ipairs(kept) do
    lines[own.index], written[own.wanted] = own.wanted, true
  end
  for _, own in ipairs(kept) do
    sshd.give_effect(lines, { first = own.index, last = own.index }, args.path, seen)
  end
  return written
end

return edit.operation {
  summary = "Keep one line in a file, or out of it, and leave the rest.",
  details = "In `sshd_config` and its drop-ins, the line is put where it takes effect: above another value or an "
    .. "`Include` that brings one, and outside `Match` blocks. It is for a block if it is indented, if `before` or "
    .. "`after` leads into one, or if the calls before it wrote the `Match` line.",
  example = [[files.line { path = "/etc/ssh/sshd_config", line = "UseDNS no", match = "^#?UseDNS " }]],
  args = {
    line = { "secret", doc = "The whole line, as literal text." },
    match = {
      "string",
      doc = "A regex. The last line that matches or equals `line` is replaced; a comment only if there is no other.",
    },
    backrefs = {
      "boolean",
      default = false,
      doc = "`\\1` and `\\g<name>` in `line` are groups of `match`. The file must exist, and with no match nothing is "
        .. "added. A result that the next run would change again is an error.",
    },
    multiple = { "boolean", default = false, doc = "Replace every line that matches, each in its place." },
    exclusive = { "boolean", default = false, doc = "Remove every other line that matches or equals `line`." },
    present = { "boolean", default = true, doc = "false removes every line that equals `line` or matches `match`." },
    before = { "string", doc = 'A regex. A new line goes before the first line that matches. "BOF" is the top.' },
    after = {
      "string",
      doc = 'A regex. A new line goes after the last line that matches; with no match or "EOF", at the end.',
    },
    escape_regex_characters = {
      "boolean",
      default = false,
      doc = "Accept a `line` that looks like a pattern for another line of the file.",
    },
  },
  prepare = function(args)
    if not args.line and (args.present or not args.match) then
      refuse("files.line needs `line`; only `present = false` can do with `match` alone")
    elseif args.line and secret.reveal(args.line):find("[\r\n]") then
      refuse("`line` holds a line break; use files.block for several lines")
    elseif args.before and args.after then
      refuse("files.line takes `before` or `after`, not both")
    elseif args.match == "" then
      refuse('an empty `match` matches every line; write "^" if that is meant')
    elseif args.multiple and (args.exclusive or not args.match) then
      refuse("`multiple` replaces every line that `match` finds, so it needs `match` and cannot go with `exclusive`")
    end
    for _, name in ipairs { "match", "before", "after" } do
      regex.test(args[name] or "", "")
    end
    if args.backrefs then
      backrefs.check(args)
    end
    sshd.prepare(args, { args.line and secret.reveal(args.line) })
  end,
  observe = sshd.observe,
  owns = function(text, args)
    if not args.present or args.backrefs then
      return nil
    end
    local line = secret.reveal(args.line)
    local lines = split(text, line, args)
    local found, _, is_for_sshd = candidates(lines, line, args)
    local old = lines[(choose(lines, found, is_for_sshd, args) or {}).index]
    local exists = old == line or old and not old:find("^%s*[#;]")
    local digest, replaces = hash.sha256(line), old ~= line and old
    return {
      {
        kind = "files.line",
        id = line,
        label = "a line",
        exists = exists,
        replaces = replaces,
        args = { digest = digest },
      },
    }
  end,
  edit = function(text, args, seen)
    local line = args.line and secret.reveal(args.line)
    local lines = split(text, line, args)
    if not args.match and not args.escape_regex_characters and not secret.is(args.line) then
      check_literal(text, line, args)
    end
    if args.backrefs then
      if not seen.at.target.type then
        missing(args.path .. " does not exist")
      end
      local written = ensure(lines, line, args, seen)
      local twice = edit.split(edit.join(lines))
      ensure(twice, line, args, seen)
      backrefs.check_settled(lines, twice, written, args.path)
    elseif args.present then
      ensure(lines, line, args, seen)
    else
      local matches = matching(lines, args)
      edit.remove_all(lines, function(present, index)
        return present == line or matches[index]
      end)
    end
    return edit.join(lines)
  end,
}
