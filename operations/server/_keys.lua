-- The lines of an `authorized_keys` file.
local edit = require "deploy.files.edit"
local fingerprint = require "deploy.accounts.fingerprint"
local parse = require "deploy.accounts.authorized_key"
local read_keys = require "deploy.accounts.public_keys"
local resources = require "deploy.files.resources"

local keys = {}

keys.USUAL_NAME = "authorized_keys"

---@param args table
---@param user table
---@return string folder
---@return string file
function keys.paths(args, user)
  local folder = (args.authorized_key_directory or user.home:gsub("/+$", "") .. "/.ssh")
  return folder, folder .. "/" .. (args.authorized_key_filename or keys.USUAL_NAME)
end

--- For `read_ahead`: what it takes to keep the keys of a user whose home is the usual one.
---@param args table
---@return table
function keys.likely_facts(args)
  local _, file = keys.paths(args, { home = args.home or args.user == "root" and "/root" or "/home/" .. args.user })
  return {
    file = fs.lookup(file, { follow = true, detail = "content" }),
    shell = fs.lookup(args.shell or "/bin/sh", { follow = true }),
    barred = facts.server.keys_barred(args.user),
    sshd = facts.server.sshd_config(args.user),
  }
end

--- The keys that `public_keys` names.
---@param args table
---@return Key[]
function keys.read(args)
  local list = read_keys(args.public_keys, "public_keys")
  if args.delete_keys and args.public_keys[1] and not list[1] then
    refuse("`public_keys` holds no key, so `delete_keys` would remove them all; to mean that, write `public_keys = {}`")
  end
  return list
end

---@param list Key[]
---@param entry Key?
---@param with_options boolean
---@return boolean
local function holds(list, entry, with_options)
  for _, other in ipairs(entry and list or {}) do
    if
      entry
      and other.key:match("%S+$") == entry.key:match("%S+$")
      and (not with_options or other.options == entry.options)
    then
      return true
    end
  end
  return false
end

--- For `edit.split`: the lines that may have one of the keys.
---@param list Key[]
---@return WantedLines
local function lines_with(list)
  local words = {}
  for index, entry in ipairs(list) do
    words[index] = entry.key:match("%S+$")
  end
  return { words = words }
end

--- The text with the keys in it. A key's comment does not count. Other options for the same key give
--- way, since sshd would accept whichever allows more.
---@param text string
---@param wanted Key[]
---@param alone boolean Remove every other line.
---@return string
function keys.add(text, wanted, alone)
  local lines, present = edit.split(text, not alone and lines_with(wanted) or nil), {}
  for index = #lines, 1, -1 do
    local entry = parse(lines[index])
    if holds(wanted, entry, true) then
      present[#present + 1] = entry
    elseif alone or holds(wanted, entry, false) then
      edit.remove(lines, index)
    end
  end
  for _, entry in ipairs(wanted) do
    if not holds(present, entry, true) then
      edit.insert(lines, #lines + 1, entry.line)
      present[#present + 1] = entry
    end
  end
  return edit.join(lines)
end

--- The text without the keys, whatever their options and comments.
---@param text string
---@param unwanted Key[]
---@return string
function keys.remove(text, unwanted)
  local lines = edit.split(text, lines_with(unwanted))
  for index = #lines, 1, -1 do
    if holds(unwanted, parse(lines[index]), false) then
      edit.remove(lines, index)
    end
  end
  return edit.join(lines)
end

--- For an operation's `owns`.
---@param wanted Key[]
---@param file Node With its content.
---@return Resource[]?
function keys.resources(wanted, file)
  local present, parts = {}, {}
  local lines = edit.split(file.content or "", lines_with(wanted))
  for line in table.concat(lines, "\n"):gmatch("[^\r\n]+") do
    present[#present + 1] = parse(line)
  end
  for index, entry in ipairs(wanted) do
    local digest, comment = fingerprint(entry), entry.line:match(" AAAA%S+%s+([%g ]+)$")
    parts[index] = {
      kind = "server.authorized_key",
      id = file.path .. "\0" .. digest,
      label = ("the key %s%s in %s"):format(digest, comment and " (" .. comment .. ")" or "", file.path),
      exists = holds(present, entry, false),
      args = { path = file.path, fingerprint = digest },
    }
  end
  return parts[1] and resources.parts(file, parts)
end

return keys
