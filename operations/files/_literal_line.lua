-- pyinfra takes `line` for a pattern that may match a part of a line. Here it is literal and whole, so a call is
-- refused where the file shows that the other was meant.
local edit = require "deploy.files.edit"
local patterns = require "operations.files._patterns"

-- A dot, a star or brackets alone are no sign: addresses, cron jobs and headings have them.
local SIGNS = [=[^\^|\$$|\.[*+]|\\[^\\nt"' ]|\][*+?]|\[\w-\w|\[\[:|\w\|\w|[#)]\?|[#=] \*]=]

-- No line of these files is a single word.
local WITH_FIELDS = [[/(?:fstab|etc/hosts|crontab|sudoers|sshd?_config|sysctl\.conf|login\.defs)$]]
  .. [[|/(?:sshd_config|cron|pam|sudoers|sysctl)\.d/]]

--- The line as sed reads it and as we would, if it has the look of a pattern.
---@param line string
---@param is_whole boolean
---@return string[]
local function readings(line, is_whole)
  local found = {}
  if regex.test(SIGNS, line) then
    found[1] = patterns.from_sed(line)
    -- A pipe between commands would match either half of them.
    found[#found + 1] = not regex.test([[^[^(]*\|]], line) and pcall(regex.test, line, "") and line or nil
  end
  for index, pattern in ipairs(is_whole and found or {}) do
    found[index] = "^(?:" .. pattern .. ")$"
  end
  return found
end

--- A regex for the lines that show a plain word, or an anchored line, to be meant as a pattern.
---@param line string
---@param args table
---@return string?
local function telltale(line, args)
  if args.present then
    local key = line:match("^%^([%w_.-]+)[%s=:]")
    return key and [[^\s*[#;]?]] .. regex.escape(key) .. [=[[\s=:]]=]
  end
  local word = line:match("^([^%s=#;]+)%s*=?%s*$")
  word = (word ~= line or regex.test(WITH_FIELDS, args.path)) and word or nil
  return word
    and ([=[^\s*(?:WORD\s*[\s=]\s*[^\s#;]|[^\s#;][^#;]*\sWORD(?:\s|$))]=]):gsub("WORD", function()
      return regex.escape(word)
    end)
end

---@param text string
---@param line string
---@param args table
return function(text, line, args)
  local suspects, found = readings(line, args.present), nil
  local sign = telltale(line, args)
  if not suspects[1] and not sign then
    return
  end
  local regexes = { table.unpack(suspects) }
  regexes[#regexes + 1] = sign
  local lines = edit.split(text, { words = { line }, patterns = regexes })
  for index, other in ipairs(lines) do
    if other == line and args.present then
      return
    elseif other ~= line and not found then
      found = sign and regex.test(sign, other) and index or nil
      for _, pattern in ipairs(other:find(line, 1, true) and {} or suspects) do
        found = found or regex.test(pattern, other) and index or nil
      end
    end
  end
  if found then
    found = edit.number(lines, found)
    local advice = args.present and "write the line itself in `line` and the pattern in `match`"
      or "write the pattern in `match`, in place of `line`"
    refuse(
      ("`line` is a whole line of literal text, but looks like a pattern for line %d of %s; "):format(found, args.path)
        .. advice
        .. ", or set `escape_regex_characters = true` if it is literal"
    )
  end
end
