local edit = require "deploy.files.edit"
local markers = require "deploy.files.markers"
local patterns = require "operations.files._patterns"
local sshd = require "operations.files._sshd"
local sshd_config = require "operations.files._sshd_config"

local MARKER = "# {mark} DEPLOY BLOCK"
local OTHER_TOOLS = { "ANSIBLE MANAGED BLOCK", "PYINFRA BLOCK" }

--- Refuses a new block beside the one that the same call left in Ansible or pyinfra, which would stay in force.
---@param lines Lines
---@param path string
local function check_not_ported(lines, path)
  for _, line in ipairs(lines) do
    for _, name in ipairs(OTHER_TOOLS) do
      if line == "# BEGIN " .. name then
        local advice = 'set `marker = "# {mark} %s"` to take it over, or `marker = "%s"` to add another'
        refuse(("%s has another tool's block; " .. advice):format(path, name, MARKER))
      end
    end
  end
end

--- Where sshd's lines go depends on all the others, and a block without a `marker` looks for other tools' too.
---@param text string
---@param block string[]
---@param args table
---@return Lines
local function split(text, block, args)
  local is_confined = args.has_marker and not sshd_config.main(args.path)
  local anchors = is_confined and patterns.wanted({}, args.line, args.before, args.after)
  return edit.split(text, anchors and markers.wanted(block[1], block[#block], anchors.patterns) or nil)
end

--- Where `before` or `after` puts a new block.
---@param lines Lines
---@param args table
---@return integer?
local function anchored(lines, args)
  if args.line then
    local span = patterns.find(lines, args.line)[1]
    return span and (args.before and span.first or span.last + 1)
  elseif args.before == true then
    return 1
  end
  return patterns.position(lines, args.before or nil, type(args.after) == "string" and args.after or nil)
end

--- Leaves the block in the file once.
---@param lines Lines
---@param block string[]
---@param spans Span[] Where it is now.
---@param args table
---@return Span
local function ensure(lines, block, spans, args)
  local own = spans[1]
  local is_in_scope, position = sshd.scope(lines, args, block, anchored(lines, args), { own and own.first })
  for index = #spans, 2, -1 do
    edit.splice(lines, spans[index].first, spans[index].last, {})
  end
  if own and is_in_scope and not is_in_scope(own.first) then
    edit.splice(lines, own.first, own.last, {})
    return ensure(lines, block, {}, args)
  end
  local first = own and own.first or position or #lines + 1
  edit.splice(lines, first, own and own.last or first - 1, block)
  return { first = first, last = first + #block - 1 }
end

return edit.operation {
  summary = "Keep several lines in a file, between two marker lines, and leave the rest.",
  details = "A block that is there stays where it is, except that sshd's settings are put where they take effect, as "
    .. "by `files.line`. A marker without its partner is an error. Each block of a file needs its own `marker`. "
    .. "In a file with a block of Ansible's or pyinfra's, a new one needs a `marker`: theirs takes it over.",
  example = [[files.block { path = "/etc/hosts", content = { "10.0.0.1 db1", "10.0.0.2 db2" } }]],
  args = {
    content = { "secret|list", doc = "The text, or its lines." },
    present = { "boolean", default = true, doc = "false removes the block and its markers." },
    marker = { "string", doc = ("The marker line, as literal text around `{mark}`. By default `%s`."):format(MARKER) },
    begin = { "string", default = "BEGIN", doc = "`{mark}` in the first marker." },
    ["end"] = { "string", default = "END", doc = '`{mark}` in the last marker. Write it as `["end"]`.' },
    before = {
      "string|boolean",
      doc = 'A regex: a new block goes before its first match. `true` is `line`, or like "BOF" the top.',
    },
    after = {
      "string|boolean",
      doc = 'A regex: a new block goes after its last match. `true` is `line`, or like "EOF" the end.',
    },
    line = { "string", doc = "The regex for `before = true` or `after = true`. Its first match counts." },
    escape_regex_characters = { "boolean", default = false, doc = "Take `line` as literal text." },
  },
  prepare = function(args)
    if args.present and not args.content then
      refuse("files.block needs `content`, unless `present = false`")
    elseif args.before and args.after and (args.line or args.before ~= true or args.after ~= true) then
      refuse("files.block takes `before` or `after`, not both")
    elseif args.line and args.before ~= true and args.after ~= true then
      refuse("`line` needs `before = true` or `after = true`")
    elseif args.escape_regex_characters and (type(args.before) == "string" or type(args.after) == "string") then
      refuse("`escape_regex_characters` is only for `line`; give `before` or `after` as regex.escape(TEXT)")
    end
    args.has_marker, args.marker = args.marker ~= nil, args.marker or MARKER
    args.line = args.line and args.escape_regex_characters and regex.escape(args.line) or args.line
    for _, name in ipairs { "line", "before", "after" } do
      regex.test(type(args[name]) == "string" and args[name] or "", "")
    end
    sshd.prepare(args, markers.block(args))
  end,
  observe = sshd.observe,
  owns = function(text, args)
    local block = markers.block(args)
    local first, last, digest = block[1], block[#block], markers.digest(block, { first = 1, last = #block })
    return args.present
      and {
        {
          kind = "files.block",
          id = first,
          label = ("the block %q"):format(first),
          exists = markers.find(split(text, block, args), first, last, args.path)[1] ~= nil,
          args = { first = first, last = last, digest = digest },
        },
      }
  end,
  edit = function(text, args, seen)
    local block = markers.block(args)
    local lines = split(text, block, args)
    local spans = markers.find(lines, block[1], block[#block], args.path)
    if args.present and not spans[1] and not args.has_marker then
      check_not_ported(lines, args.path)
    end
    if args.present then
      sshd.give_effect(lines, ensure(lines, block, spans, args), args.path, seen)
    else
      for index = #spans, 1, -1 do
        edit.splice(lines, spans[index].first, spans[index].last, {})
      end
    end
    return edit.join(lines)
  end,
  if_undone = function(text, args)
    local block = markers.block(args)
    local lines = split(text, block, args)
    local span = args.present and markers.find(lines, block[1], block[#block], args.path)[1]
    local is_taken = span and table.concat(lines, "\n", span.first, span.last) ~= table.concat(block, "\n")
    return is_taken and 'give each block its own `marker`, such as "# {mark} NAME"' or nil
  end,
}
