-- One account's privileges on one database object. Each is `granted`, or `grantable` to others too.

local grants = {}

---@alias Privileges table<string, "granted"|"grantable">

--- Names in upper case, from a list whose items may themselves be separated by commas.
---@param given (string|number)[]
---@param aliases table<string, string>
---@return string[]
function grants.names(given, aliases)
  local names = {}
  for item in table.concat(given, ","):gmatch("[^,]+") do
    local name = item:upper():gsub("%s+", " "):match("^ ?(.-) ?$")
    names[#names + 1] = aliases[name] or name == "ALL PRIVILEGES" and "ALL" or name
  end
  return names
end

--- The names as a set, with ALL spelled out.
---@param names string[]
---@param known string[]
---@param object string What they apply to, for the error.
---@return table<string, true>
function grants.expand(names, known, object)
  local wanted = {}
  for _, name in ipairs(names) do
    local found = false
    for _, other in ipairs(known) do
      if name == other or name == "ALL" then
        wanted[other], found = true, true
      end
    end
    if not found then
      refuse(("%s has no privilege %s; it has ALL, %s"):format(object, name, table.concat(known, ", ")))
    end
  end
  return wanted
end

--- What is held afterwards.
---@param held Privileges
---@param wanted table<string, true>
---@param args { present: boolean, exclusive: boolean, with_grant_option: boolean? }
---@return Privileges
function grants.outcome(held, wanted, args)
  local after = args.exclusive and {} or merge(held)
  local level = args.with_grant_option ~= nil and (args.with_grant_option and "grantable" or "granted")
  for name in pairs(wanted) do
    after[name] = args.present and (level or held[name] or "granted") or nil
  end
  return after
end

---@param held Privileges
---@return string
function grants.shown(held)
  local names = {}
  for name, level in pairs(held) do
    names[#names + 1] = name .. (level == "grantable" and " (grantable)" or "")
  end
  return #names > 0 and table.concat(names, ", ") or "none"
end

---@param args table
function grants.check(args)
  if args.exclusive and not args.present then
    refuse("`exclusive` cannot go with `present = false`")
  elseif #args.privileges == 0 and not args.exclusive then
    refuse('`privileges` is empty; to revoke everything, write `privileges = "ALL", present = false`')
  end
end

return grants
