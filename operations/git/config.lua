local git = require "deploy.tools.git"
local paths = require "deploy.files.paths"

-- git reads every value of these, where of other keys it takes the last.
local LISTS = [[(?i)^(?:safe\.directory|include(?:if\..*)?\.path|url\..*insteadof|remote\..*\.(?:fetch|push|pushurl))$]]

---@param args table
---@param values string[]
---@return string[]
local function wanted_values(args, values)
  if args.present and not args.multi_value then
    return { args.value }
  end
  local wanted, found = json.list {}, false
  for _, value in ipairs(values) do
    found = found or value == args.value
    wanted[#wanted + 1] = (args.present or (args.value and value ~= args.value)) and value or nil
  end
  wanted[#wanted + 1] = args.present and not found and args.value or nil
  return wanted
end

---@param args table
---@param seen table
---@return Resource?
local function owns(args, seen)
  if not args.present then
    return nil
  end
  local values, home = seen.values or {}, seen.home and seen.home.path or nil
  local where, exists = seen.repo and seen.repo.path or args.scope, values[1] ~= nil
  if args.multi_value then
    exists = #wanted_values(args, values) == #values
  end
  return {
    kind = "git.setting",
    id = table.concat({ where, home or "", git.key(args.key), args.multi_value and args.value or nil }, "\0"),
    label = "git's setting " .. args.key,
    exists = exists,
    args = {
      key = args.key,
      where = where,
      home = home,
      digest = hash.sha256(args.value),
      multi_value = args.multi_value,
    },
  }
end

return operation {
  summary = "Keep one of git's settings, or keep it out.",
  details = "It is the acting user's own setting, unless `repo` or `system` says otherwise. "
    .. "git takes a value as an argument, so a secret or an address with a password is refused; "
    .. "write those with `files.block`.",
  example = [[git.config { key = "pull.ff", value = "only", system = true }]],
  subject = "key",
  args = {
    key = { "string", required = true, doc = 'Such as "user.name".' },
    value = { "string|integer|boolean", doc = "Its value." },
    multi_value = { "boolean", default = false, doc = "Add this value, and keep the key's others." },
    repo = { "path", doc = "The repository whose setting it is." },
    system = { "boolean", default = false, doc = "Set it for every user." },
    present = { "boolean", default = true, doc = "false removes `value`, or without one the key." },
  },
  prepare = function(args)
    if not regex.test([[^[A-Za-z0-9][A-Za-z0-9-]*\.(.*\.)?[A-Za-z][A-Za-z0-9-]*$]], args.key) then
      refuse('`key` is a section and a name, such as "user.name"')
    elseif args.present and args.value == nil then
      refuse("git.config needs `value`, unless `present = false`")
    elseif args.repo and args.system then
      refuse("git.config takes `repo` or `system`, not both")
    end
    args.value = args.value ~= nil and tostring(args.value) or nil
    args.scope = args.repo and "local" or args.system and "system" or "global"
  end,
  observe = function(args, seen)
    local where = not args.repo and args.scope or paths.absolute(args.repo, seen.repo)
    return {
      repo = args.repo and fs.lookup(args.repo, { follow = true }),
      home = where == "global" and fs.lookup("~", { follow = true }),
      values = where
        and (where ~= "global" or seen.home)
        and facts.git.config(args.key, where, seen.home and seen.home.path),
    }
  end,
  owns = owns,
  plan = function(args, seen)
    if not seen.values then
      return args.present and missing(args.repo .. " is not a git repository") or nil, "the repository does not exist"
    end
    local wanted = wanted_values(args, seen.values)
    if #wanted == #seen.values and wanted[1] == seen.values[1] then
      return nil
    end
    local verb = not args.present and "--unset-all" or args.multi_value and "--add" or "--replace-all"
    local run = { "git", "config", "--" .. args.scope, verb, "--", args.key }
    if args.repo then
      paths.check_links(seen.repo)
      run = sh(git.LOCAL_CONFIG .. [[config "$@"]], verb, "--", args.key)
      run.chdir, run.label = seen.repo.path, "git config " .. args.key
    end
    run[#run + 1] = args.value
      and (args.present and args.value or "^" .. args.value:gsub("[%^$.*+?()[{|\\]", "\\%0") .. "$")
    return change[#seen.values == 0 and "create" or #wanted == 0 and "delete" or "update"] {
      target = args.key,
      before = #seen.values > 1 and seen.values or seen.values[1],
      after = #wanted > 1 and wanted or wanted[1],
      run = run,
      if_undone = verb == "--replace-all"
          and seen.values[1]
          and regex.test(LISTS, args.key)
          and "give each of the calls `multi_value = true`"
        or nil,
      expect = { values = wanted },
      stale = args.key:find("^url%.") and { facts.git.remote } or {},
    }
  end,
}
