-- The changes that `pip.packages` makes. In a plan, the package `*` stands for dependencies that are not known yet.

local pip = require "deploy.tools.pip"
local requirement = require "operations.pip._requirement"

local install = {}

local UNSURE = "an earlier step may bring it"

---@param args table
---@param content string? That of `requirements`.
---@return boolean
function install.is_opaque(args, content)
  for line in (table.concat(args.others, "\n") .. "\n" .. (content or "")):gmatch("[^\r\n]+") do
    if requirement.is_opaque(line) then
      return true
    end
  end
  return false
end

--- The words that only pip can judge.
---@param args table
---@return string[]
function install.other_words(args)
  local words = args.requirements and { "--requirement", args.requirements } or {}
  table.move(args.options, 1, #args.options, #words + 1, words)
  return table.move(args.others, 1, #args.others, #words + 1, words)
end

--- The version that `latest` moves to, if it is not there yet.
---@param wanted Requirement
---@param have string
---@param offered string[]? Newest first.
---@return string?
local function newer(wanted, have, offered)
  for _, version in ipairs(offered or {}) do
    if requirement.fits(wanted, version) then
      -- `>=` takes no local part, such as `+cpu`.
      local at_least = requirement.parse(wanted.name .. ">=" .. version:match("^[^+]*"))
      return not requirement.fits(at_least, have) and version or nil
    end
  end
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
    elseif have then
      after[wanted.name] = newer(wanted, have, seen.offered and seen.offered[wanted.name])
      is_sure = is_sure or after[wanted.name] ~= nil
    end
  end
  return after, is_sure
end

--- Everything goes in one command, so that pip resolves it together.
---@param args table
---@param seen table
---@return Change[]
function install.add(args, seen)
  local after, is_sure = unmet(args, seen)
  local changes, target = {}, args.requirements or table.concat(args.others, " ")
  for name, version in pairs(after) do
    local have = seen.packages[name]
    changes[#changes + 1] = change[have and "update" or "create"] { target = name, before = have, after = version }
  end
  if target ~= "" and seen.satisfied == false and not args.latest then
    changes[#changes + 1] = change.update { target = target, before = "not met", after = "met" }
    is_sure = is_sure or not seen.packages["*"]
  elseif target ~= "" and (seen.satisfied ~= true or args.latest) then
    changes[#changes + 1] = change.run { target = "install " .. target, watch = true }
  end
  for _, due in ipairs(changes) do
    due.maybe = not is_sure and not due.watch and UNSURE
  end
  local last = changes[#changes]
  if last then
    local requirements = args.requirements and { "--requirement", args.requirements } or {}
    local verb = { "install", args.latest and "--upgrade" or nil }
    last.run, last.stale = pip.command(args.program, verb, args.options, requirements, args.packages), { everything }
    last.expect = { packages = merge(seen.packages, after, { ["*"] = unknown() }) }
    last.expect.satisfied = seen.satisfied == false or nil
  end
  return changes
end

---@param args table
---@param seen table
---@return Change[]
function install.remove(args, seen)
  local named, changes, words, left = { table.unpack(args.wanted) }, {}, { "uninstall", "--yes" }, merge(seen.packages)
  for line in (seen.requirements and seen.requirements.content or ""):gmatch("[^\r\n]+") do
    named[#named + 1] = requirement.parse((line:gsub("%s+[#\\-].*", "")))
  end
  for _, wanted in ipairs(named) do
    local have = left[wanted.name or ""]
    if have and (is_unknown(have) or requirement.fits(wanted, have)) then
      changes[#changes + 1] = change.delete { target = wanted.name, before = have }
      words[#words + 1], left[wanted.name] = wanted.name, nil
    end
  end
  for _, option in ipairs(args.options) do
    words[#words + 1] = option == "--break-system-packages" and option or nil
  end
  local last = changes[#changes]
  if last then
    last.run, last.expect, last.stale = pip.command(args.program, words), { packages = left }, { facts.pip.satisfies }
  end
  return changes
end

return install
