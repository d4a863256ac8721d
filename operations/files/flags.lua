local paths = require "deploy.files.paths"

--- The file system sets these by itself.
local OF_THE_SYSTEM = "eEINV"

--- Those of `letters` that are among `others`, or that are not.
---@param letters string
---@param others string
---@param is_among boolean
---@return string
local function those(letters, others, is_among)
  return (
    letters:gsub(".", function(letter)
      return (others:find(letter, 1, true) ~= nil) == is_among and letter or ""
    end)
  )
end

return operation {
  summary = "Keep flags such as immutable or append-only on a file or folder, or off it.",
  details = "It needs `lsattr` and `chattr`. `deploy undo` does not take it back.",
  example = [[files.flags { path = "/etc/resolv.conf", flags = "+i" }]],
  subject = "path",
  args = {
    path = { "path", required = true, doc = "The file or folder. A symbolic link is followed." },
    flags = {
      "string",
      required = true,
      doc = 'Letters of `chattr`: "+i" adds, "-i" removes, and "=i" leaves no other.',
    },
  },
  prepare = function(args)
    args.sign, args.letters = args.flags:match("^([-+=])(%a*)$")
    if not args.sign then
      refuse('`flags` must be +, - or = with letters of `chattr`, such as "+i"')
    end
  end,
  observe = function(args, seen)
    return { node = fs.lookup(args.path, { follow = true }), flags = seen.node and facts.files.flags(seen.node.path) }
  end,
  plan = function(args, seen)
    if not seen.node.type then
      missing(args.path .. " does not exist")
    end
    paths.check_links(seen.node)
    local held = seen.flags or ""
    local added = args.sign == "-" and "" or those(args.letters, held, false)
    local removed = args.sign == "-" and those(held, args.letters, true)
      or args.sign == "=" and those(held, args.letters .. OF_THE_SYSTEM, false)
      or ""
    if added .. removed == "" then
      return nil
    end
    local command, after = { "chattr", added ~= "" and "+" .. added or nil }, those(held, removed, false) .. added
    command[#command + 1] = removed ~= "" and "-" .. removed or nil
    command[#command + 1] = seen.node.path
    return change.update {
      target = "the flags of " .. args.path,
      before = held,
      after = after,
      run = command,
      expect = { flags = after },
      stale = {},
    }
  end,
}
