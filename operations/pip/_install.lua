-- The changes that `pip.packages` makes. In a plan, the package `*` stands for dependencies that are not known yet.

local direct = require "operations.pip._direct"
local pip = require "deploy.tools.pip"
local requirement = require "deploy.packages.python_requirement"
local requirements_file = require "operations.pip._requirements_file"
local umask = require "deploy.commands.umask"

local install = {}

local UNSURE = "an earlier step may bring it"

---@param args table
---@param lines string[] Those of `requirements`.
---@return boolean
local function is_opaque(args, lines)
  for _, list in ipairs { args.others, lines } do
    for _, line in ipairs(list) do
      if requirement.is_opaque(line) then
        return true
      end
    end
  end
  for _, word in ipairs(args.options.all) do
    if regex.test([[^(-e|--editable)]], word) then
      return true
    end
  end
  return false
end

--- The words for `pip install`. The last option may take the first package as its value.
---@param args table
---@param options string[]
---@param packages string[]
---@return string[]
local function words_for(args, options, packages)
  local words = args.requirements and { "--requirement", args.requirements } or {}
  table.move(options, 1, #options, #words + 1, words)
  return table.move(packages, 1, #packages, #words + 1, words)
end

--- The index's versions, with pre-releases where pip may take one.
---@param args table
---@param wanted Requirement
---@param have string
---@return Fact
local function offered_versions(args, wanted, have)
  local options, takes_all = { table.unpack(args.options.index) }, pip.is_prerelease(have)
  for _, clause in ipairs(wanted.clauses) do
    takes_all = takes_all or pip.is_prerelease(clause.version)
  end
  options[#options + 1] = takes_all and "--pre" or nil
  return facts.pip.versions(wanted.name, args.program, options)
end

--- Whether the index has a newer version of a named package. Another package may still hold it back.
---@param args table
---@param seen table
---@return boolean
local function has_newer(args, seen)
  for _, wanted in ipairs(args.wanted) do
    for _, version in ipairs(seen.offered and seen.offered[wanted.name or ""] or {}) do
      -- `>` takes no local part, such as `+cpu`.
      if
        requirement.fits(wanted, version)
        and not pep440.satisfies(seen.packages[wanted.name], ">=" .. version:match("^[^+]*"))
      then
        return true
      end
    end
  end
  return false
end

---@param args table
---@param seen table
---@return table
function install.observe(args, seen)
  local file = requirements_file.read(args.requirements, seen)
  ---@type table, table
  local observed, offered = file.lookups, {}
  local needs_pip = args.requirements or args.others[1] or args.options.requires
  observed.packages = facts.pip.packages(args.program)
  if not args.present or file.absent or args.requirements and not seen.packages then
    return observed
  elseif is_opaque(args, file.lines) or args.latest and needs_pip then
    observed.checksum = facts.pip.checksum(args.program)
    return observed
  end
  for _, wanted in ipairs(args.latest and seen.packages and args.wanted or {}) do
    local have = seen.packages[wanted.name]
    if not requirement.pinned(wanted) and type(have) == "string" then
      offered[wanted.name] = offered_versions(args, wanted, have)
    end
  end
  observed.offered = next(offered) and offered
  if has_newer(args, seen) then
    observed.upgrades = facts.pip.upgrades(words_for(args, args.options.judging, args.packages), args.program)
  elseif needs_pip then
    observed.satisfied = facts.pip.satisfies(words_for(args, args.options.judging, args.others), args.program)
  end
  return observed
end

---@param args table
---@param seen table
---@return table<string, any> after The new version of each package that is not right.
---@return boolean is_sure
local function unmet(args, seen)
  local after, is_sure = {}, false
  for _, wanted in ipairs(args.wanted) do
    local have = wanted.clauses and seen.packages[wanted.name]
    if is_unknown(have) then
      local is_open = #wanted.clauses > 0 or args.latest
      after[wanted.name] = is_open and (requirement.pinned(wanted) or unknown()) or nil
    elseif wanted.clauses and not (have and requirement.fits(wanted, have)) then
      after[wanted.name], is_sure = requirement.pinned(wanted) or unknown(), is_sure or not seen.packages["*"]
    elseif have and type(seen.upgrades) == "table" and (seen.upgrades[wanted.name] or have) ~= have then
      after[wanted.name], is_sure = seen.upgrades[wanted.name], true
    end
  end
  return after, is_sure
end

--- Everything goes in one command, so that pip resolves it together.
---@param args table
---@param seen table
---@param lines string[] Those of `requirements`.
---@return Change[]
function install.add(args, seen, lines)
  local after, is_sure = unmet(args, seen)
  local changes, target = {}, args.requirements or table.concat(args.others[1] and args.others or args.packages, " ")
  for name, version in pairs(after) do
    local have = seen.packages[name]
    changes[#changes + 1] = change[have and "update" or "create"] { target = name, before = have, after = version }
  end
  if seen.satisfied == false then
    changes[#changes + 1] = change.update { target = target, before = "not met", after = "met" }
    is_sure = is_sure or not seen.packages["*"]
  elseif seen.checksum or seen.satisfied == "unknown" or seen.upgrades == "unknown" then
    changes[#changes + 1] = change.run { target = "install " .. target, watch = true }
  end
  for _, due in ipairs(changes) do
    due.maybe = not is_sure and not due.watch and UNSURE
  end
  local last = changes[#changes]
  if last then
    local verb = { "install", args.latest and "--upgrade" or nil }
    last.run = {
      pip.command(args.program, verb, words_for(args, args.options.all, args.packages)),
      table.unpack(direct.reinstalls(args, lines)),
    }
    for _, command in ipairs(last.run) do
      umask.apply(command, args.umask)
    end
    last.stale = { everything, facts.pip.needs(args.program) }
    last.expect = { packages = merge(seen.packages, after, { ["*"] = unknown() }) }
    last.expect.satisfied = seen.satisfied == false or nil
  end
  return changes
end

--- As for `pip uninstall -r`, a file's versions do not matter.
---@param args table
---@param lines string[]
---@return Requirement[]
local function to_remove(args, lines)
  local named = { table.unpack(args.wanted) }
  for _, line in ipairs(lines) do
    if
      not (requirement.is_setting(line) or requirements_file.included(line) or regex.test([[^(-c|--constraint)]], line))
    then
      local name = requirement.name_in(line)
        or refuse(
          ("%s does not say which package `%s` is; name those to remove in `packages`"):format(args.requirements, line)
        )
      named[#named + 1] = { text = line, name = name }
    end
  end
  return named
end

--- Those options of an installation that its removal needs too.
---@param options string[]
---@return string[]
function install.removal_options(options)
  local words = json.list()
  for _, option in ipairs(options) do
    words[#words + 1] = option == "--break-system-packages" and option or nil
  end
  return words
end

---@param args table
---@param seen table
---@param lines string[] Those of `requirements`.
---@return Change[]
function install.remove(args, seen, lines)
  local changes, words, left = {}, { "uninstall", "--yes" }, merge(seen.packages)
  for _, wanted in ipairs(to_remove(args, lines)) do
    local have = left[wanted.name]
    if have and (is_unknown(have) or requirement.fits(wanted, have)) then
      changes[#changes + 1] = change.delete { target = wanted.name, before = have }
      words[#words + 1], left[wanted.name] = wanted.name, nil
    end
  end
  local last = changes[#changes]
  if last then
    last.run, last.expect =
      pip.command(args.program, words, install.removal_options(args.options.all)), { packages = left }
    last.stale = { facts.pip.satisfies, facts.pip.upgrades, facts.pip.checksum }
  end
  return changes
end

return install
