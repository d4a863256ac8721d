-- A kernel setting's entry in the files that a boot reads.
local config = require "operations.server._config"
local drop_ins = require "operations.server._drop_ins"
local init = require "operations.server._init"
local sysctl = require "deploy.tools.sysctl"

local files = {}

local CLASSIC, LAST = "/etc/sysctl.conf", "/etc/sysctl.d/zz-deploy.conf"
local FOLDERS = { "/etc/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d", "/lib/sysctl.d" }
local PLACES = { CLASSIC, table.unpack(FOLDERS) }

-- systemd reads the classic file only through a link in a folder. Other init systems call `sysctl --system`, but for
-- Alpine, whose script goes through one folder after the other.
local ORDERS = {
  systemd = { FOLDERS },
  other = { FOLDERS, CLASSIC },
  alpine = { { "/lib/sysctl.d" }, { "/usr/lib/sysctl.d" }, { "/etc/sysctl.d" }, CLASSIC },
}

--- The files that the call may write, the preferred one first.
---@param args table
---@return string[]
local function own(args)
  return args.persist_file and { args.persist_file } or { CLASSIC, LAST }
end

--- Adds the facts for `files.plan` to `wanted`.
---@param args table
---@param seen table
---@param wanted table
---@return table
function files.observe(args, seen, wanted)
  wanted.files = {}
  for index, path in ipairs(own(args)) do
    wanted.files[index] = config.look(path)
  end
  if args.present then
    wanted.init = init.look()
    drop_ins.observe(PLACES, seen, wanted)
  end
  return wanted
end

--- Says whether a line gives the setting its value; nil for one about something else.
---@param args table
---@return fun(line: string): boolean?
local function judge_of(args)
  return function(line)
    local key, value = line:match("^%s*%-?([^#;%s=]+)%s*=(.*)$")
    if key and sysctl.path(key) == sysctl.path(args.key) then
      return args.present and sysctl.satisfies(args.key, value, args.value)
    end
  end
end

---@param args table
---@return WantedLines
local function lines_of(args)
  return { words = sysctl.spellings(args.key) }
end

--- Which of the own files gets the entry: the first in which it has the last word at a boot.
---@param args table
---@param seen table
---@return integer
local function choose(args, seen)
  local judge, chosen, obstacle = judge_of(args), nil, nil
  for index, at in ipairs(seen.files) do
    local later = drop_ins.after(drop_ins.read(seen, ORDERS[init.kind(seen.init)], at.entry.path), at.target.path)
    local rival, agrees = drop_ins.last_word(later or {}, judge, lines_of(args))
    local is_own = rival and seen.files[index % #seen.files + 1].target.path == rival.target
    if later and (not rival or agrees or is_own) then
      if drop_ins.last_word({ { content = at.target.content or "" } }, judge, lines_of(args)) then
        return index
      end
      chosen = chosen or index
    end
    obstacle = later and rival
  end
  if not chosen and obstacle then
    refuse(
      (
        "%s sets %s too, and has the last word at a boot; remove it there first, with `present = false` and that "
        .. "`persist_file`, or give a `persist_file` that is read later"
      ):format(obstacle.path, args.key)
    )
  end
  return chosen
    or refuse(
      (
        "this host does not read %s at a boot; leave `persist_file` out, or give one like /etc/sysctl.d/NAME.conf. "
        .. "For a file that another program reads, use `files.line`"
      ):format(args.persist_file)
    )
end

--- BusyBox does not take a slash for the dot in an interface's name.
---@param args table
---@return string
local function entry_of(args)
  local path = sysctl.path(args.key)
  return ("%s = %s"):format(path:find(".", 1, true) and path or args.key, args.value)
end

--- For `owns`.
---@param args table
---@param seen table
---@return Resource[]
function files.owns(args, seen)
  local entry = { id = sysctl.path(args.key), label = "the setting " .. args.key, line = entry_of(args) }
  return config.owns(seen.files[choose(args, seen)], entry, judge_of(args), lines_of(args))
end

--- The changes that keep or remove the entry. One in the other own file is kept right too, since `sysctl -p` and
--- `sysctl --system` read the classic file even where a boot does not.
---@param args table
---@param seen table
---@return Change[]
function files.plan(args, seen)
  local changes, judge, chosen = {}, judge_of(args), args.present and choose(args, seen)
  local entry = args.present and entry_of(args) or nil
  for index, at in ipairs(seen.files) do
    if index == chosen or drop_ins.last_word({ { content = at.target.content or "" } }, judge, lines_of(args)) then
      changes[#changes + 1] = config.edit(own(args)[index], at, function(lines)
        config.set(lines, entry, judge)
      end, lines_of(args))
    end
  end
  return changes
end

return files
