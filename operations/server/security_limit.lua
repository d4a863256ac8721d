local config = require "operations.server._config"
local drop_ins = require "operations.server._drop_ins"

local MAIN, FOLDER = "/etc/security/limits.conf", "/etc/security/limits.d"

local ITEMS = "as chroot core cpu data fsize locks maxlogins maxsyslogins memlock msgqueue nice nofile nonewprivs "
  .. "nproc priority rss rtprio rttime sigpending stack"

local UNLIMITED = { ["-1"] = true, unlimited = true, infinity = true }

--- Whether a line gives the wanted value to one half of the limit; nil if it does not set that half.
---@param line string
---@param args table
---@param half string
---@return boolean?
local function agrees(line, args, half)
  local domain, kind, item, value = table.unpack(config.words(line))
  if value and domain == args.domain and item:lower() == args.item and (kind:lower() == half or kind == "-") then
    return value == args.value or UNLIMITED[value] and UNLIMITED[args.value] or false
  end
end

--- The file whose line takes the limit, or half of it, away again.
---@param files DropIn[]
---@param args table
---@return DropIn?
local function contradicting(files, args)
  for _, half in ipairs(args.limit_type == "-" and { "soft", "hard" } or { args.limit_type }) do
    local file, right = drop_ins.last_word(files, function(line)
      return agrees(line, args, half)
    end, { words = { args.domain } })
    if file and not right then
      return file
    end
  end
end

--- A file elsewhere may be one that PAM is given with `conf=`.
---@param args table
---@param seen table
local function check_later_files(args, seen)
  local path = seen.file.entry.path
  local later = drop_ins.after(drop_ins.read(seen, { MAIN, { FOLDER } }, path), seen.file.target.path)
  local rival = later and contradicting(later, args)
  if rival then
    refuse(
      ("%s is read later, and gives %s another limit on %s; give it as `path`, or a file that is read after it"):format(
        rival.path,
        args.domain,
        args.item
      )
    )
  elseif not later and path:match("^(.*)/") == FOLDER then
    refuse(("PAM does not read %s; give the file a name that ends in .conf"):format(path))
  end
end

--- Says whether a line has the entry with its value; nil for another entry.
---@param args table
---@return fun(line: string): boolean?
local function judge_of(args)
  return function(line)
    local words = config.words(line)
    if words[1] == args.domain and words[2] == args.limit_type and words[3] == args.item then
      return words[4] == args.value
    end
  end
end

--- Keeps or removes the entry. If a later line of another type contradicts it, it goes to the end.
---@param lines Lines
---@param args table
---@return boolean is_moved
local function set_entry(lines, args)
  local judge = judge_of(args)
  local entry = args.present and table.concat({ args.domain, args.limit_type, args.item, args.value }, " ") or nil
  config.set(lines, entry, judge)
  local edited = { path = args.path, target = args.path, content = table.concat(lines, "\n") }
  if not (entry and contradicting({ edited }, args)) then
    return false
  end
  config.set(lines, nil, judge)
  config.set(lines, entry, judge)
  return true
end

return operation {
  summary = "Keep one of PAM's resource limits.",
  details = "It holds for later logins. systemd's services do not read it, and Debian does not apply `*` to root.",
  example = [[server.security_limit { domain = "www-data", limit_type = "soft", item = "nofile", value = 65536 }]],
  subject = "item",
  args = {
    domain = { "string", required = true, doc = "A user, `@group`, `*` or a range of ids." },
    limit_type = { "string", required = true, choices = { "soft", "hard", "-" }, doc = "`-` sets both." },
    item = { "string", required = true, choices = regex.split(" ", ITEMS), doc = "The resource." },
    value = { "string|integer", doc = 'A number, or "unlimited".' },
    present = { "boolean", default = true, doc = "false removes the entry, whatever its value." },
    path = { "path", default = MAIN, doc = "The file, such as one in `limits.d`. No later one may contradict it." },
  },
  prepare = function(args)
    args.value = args.value and tostring(args.value)
    config.check_word("domain", args.domain)
    config.check_word("value", args.value)
    if args.present and not args.value then
      refuse("server.security_limit needs `value`, unless `present = false`")
    elseif args.value and args.item ~= "chroot" and not regex.test("^(-?[0-9]+|unlimited|infinity)$", args.value) then
      refuse(('`value` must be a number or "unlimited", not %q'):format(args.value))
    end
  end,
  observe = function(args, seen)
    local wanted = { file = config.look(args.path) }
    return args.present and drop_ins.observe({ MAIN, FOLDER }, seen, wanted) or wanted
  end,
  owns = function(args, seen)
    local id = table.concat({ args.domain, args.limit_type, args.item }, " ")
    local entry = args.present and { id = id, label = "the limit " .. id, line = id .. " " .. args.value }
    return entry and config.owns(seen.file, entry, judge_of(args), { words = { args.domain } })
  end,
  plan = function(args, seen)
    if args.present then
      check_later_files(args, seen)
    end
    local is_moved = false
    local edited = config.edit(args.path, seen.file, function(lines)
      is_moved = set_entry(lines, args)
    end, { words = { args.domain } })
    if edited and is_moved then
      edited.if_undone = 'give the "soft" and the "hard" limit a call each, in place of "-"'
    end
    return edited
  end,
}
