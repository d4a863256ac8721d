local edit = require "deploy.files.edit"
local markers = require "operations.files._markers"

---@param lines Lines
---@param args table
---@return integer
local function position(lines, args)
  local before = args.before == true and (args.line or "") or args.before or nil
  return edit.position(
    lines,
    before,
    args.after == true and args.line or type(args.after) == "string" and args.after or nil
  )
end

return edit.operation {
  summary = "Keep several lines in a file, between two marker lines, and leave the rest.",
  details = "A block that is there stays where it is. A marker without its partner is an error. "
    .. 'To take over the blocks of pyinfra, set `marker = "# {mark} PYINFRA BLOCK"`.',
  example = [[files.block { path = "/etc/hosts", content = { "10.0.0.1 db1", "10.0.0.2 db2" } }]],
  args = {
    content = { "secret|list", doc = "The text, or its lines." },
    present = { "boolean", default = true, doc = "false removes the block and its markers." },
    marker = { "string", default = "# {mark} DEPLOY BLOCK", doc = "The marker line, as literal text around `{mark}`." },
    begin = { "string", default = "BEGIN", doc = "`{mark}` in the first marker." },
    ["end"] = { "string", default = "END", doc = '`{mark}` in the last marker. Write it as `["end"]`.' },
    before = {
      "string|boolean",
      doc = "A regex: a new block goes before its first match. `true` is `line`, or the top.",
    },
    after = { "string|boolean", doc = "A regex: a new block goes after its last match. `true` is `line`, or the end." },
    line = { "string", doc = "The regex for `before = true` or `after = true`." },
    escape_regex_characters = { "boolean", default = false, doc = "Take `line` as literal text." },
  },
  prepare = function(args)
    if args.present and not args.content then
      refuse("files.block needs `content`, unless `present = false`")
    elseif args.before and args.after and (args.line or args.before ~= true or args.after ~= true) then
      refuse("files.block takes `before` or `after`, not both")
    elseif args.line and args.before ~= true and args.after ~= true then
      refuse("`line` needs `before = true` or `after = true`")
    end
    args.line = args.line and args.escape_regex_characters and regex.escape(args.line) or args.line
    for _, name in ipairs { "line", "before", "after" } do
      regex.test(type(args[name]) == "string" and args[name] or "", "")
    end
    markers.block(args)
  end,
  edit = function(text, args)
    local lines, block = edit.split(text), markers.block(args)
    local spans = markers.find(lines, block[1], block[#block], args.path)
    for index = #spans, 1, -1 do
      edit.splice(lines, spans[index].first, spans[index].last, index == 1 and args.present and block or {})
    end
    if args.present and #spans == 0 then
      local first = position(lines, args)
      edit.splice(lines, first, first - 1, block)
    end
    return edit.join(lines)
  end,
}
