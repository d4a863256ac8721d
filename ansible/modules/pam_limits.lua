local editing = require "ansible.modules._editing"

local UNLIMITED = { unlimited = math.huge, infinity = math.huge, ["-1"] = math.huge }

--- How high a limit is, if the item can have it.
---@param item string
---@param value string
---@return number?
local function height(item, value)
  if item == "nice" or item == "priority" then
    local number = tonumber(value:match("^[+-]?%d+$") or "")
    return number and number >= -20 and number <= 19 and number or nil
  end
  return UNLIMITED[value] or tonumber(value:match("^%d+$") or "")
end

---@param args table
---@param old string
---@return boolean
local function keeps(args, old)
  local held, wanted = height(args.limit_item, old), height(args.limit_item, args.value)
  return old == args.value or args.use_max and held >= wanted or args.use_min and held <= wanted
end

---@param args table
---@return Rule
local function rule_of(args)
  return function(text)
    -- Without one of its own, the entry gets the first comment that follows any entry, down to itself.
    local lines, comment, own = editing.lines(text), args.comment, nil
    ---@return string
    local function spell()
      comment = comment ~= "" and "\t#" .. comment or ""
      return table.concat({ args.domain, args.limit_type, args.limit_item, args.value }, "\t") .. comment .. "\n"
    end
    for index, line in ipairs(lines) do
      local fields = editing.words(line:match("^[^#]*"))
      comment = comment == "" and not line:find("^#") and line:match("#(.*)$") or comment
      if #fields == 4 and not height(fields[3], fields[4]) then
        refuse(("line %d of %s has %s, which is no value for %s"):format(index, args.dest, fields[4], fields[3]))
      elseif
        #fields == 4
        and fields[1] == args.domain
        and fields[2] == args.limit_type
        and fields[3] == args.limit_item
      then
        own = keeps(args, fields[4]) and line or spell()
        lines[index] = own
      end
    end
    if not own then
      own = spell()
      lines[#lines + 1] = (text and text:find("[^\n]$") and "\n" or "") .. own
    end
    return table.concat(lines), { msg = own }
  end
end

return ansible.module {
  summary = "Keep a limit in `/etc/security/limits.conf`, or another such file.",
  collection = "community.general",
  differences = {
    "An entry that goes after a last line without a newline is not joined to it.",
    "`use_min` and `use_max` take the three spellings of no limit as one value.",
    editing.differences[1],
  },
  args = {
    domain = { "str", required = true },
    limit_type = { "str", required = true, choices = { "hard", "soft", "-" } },
    limit_item = {
      "str",
      required = true,
      choices = editing.words(
        "core data fsize memlock nofile rss stack cpu nproc as maxlogins maxsyslogins priority locks sigpending "
          .. "msgqueue nice rtprio chroot"
      ),
    },
    value = { "str", required = true },
    use_max = { "bool", default = false },
    use_min = { "bool", default = false },
    comment = { "str", default = "" },
    dest = { "str", default = "/etc/security/limits.conf" },
    backup = { "bool", default = false },
  },
  run = function(args, task)
    if args.use_max and args.use_min then
      task:fail "`use_min` and `use_max` cannot both be true"
    elseif not height(args.limit_item, args.value) then
      task:fail(("%s is no value for %s; see limits.conf(5)"):format(args.value, args.limit_item))
    end
    local left, told =
      editing.call(task, { path = args.dest, backup = args.backup, create_remote_dir = false }, rule_of(args))
    return { msg = told "msg", backup_file = editing.backup(left) }
  end,
}
