-- What a removal must leave, so that the next run can log in and become root as this one did.
local fingerprint = require "deploy.accounts.fingerprint"
local parse_key = require "deploy.accounts.authorized_key"
local rules = require "deploy.accounts.sudo_rules"
local sshd_path = require "deploy.accounts.sshd_path"

local login = {}

--- These make an administrator by custom, also where the rule is in a directory or in PAM.
login.ADMINISTRATORS = { sudo = true, wheel = true, admin = true }

local RULE_FILES = { "/etc/sudoers", "/etc/sudoers-rs", "/etc/sudoers.d", "/etc/doas.conf", "/etc/doas.d" }
local RULE_FILE = [[^/etc/(?:sudoers(?:-rs|\.d/[^./]*[^./~])?|doas\.conf|doas\.d/[^/]*\.conf)$]]
local SSHD_FILES = { "/etc/ssh/sshd_config", "/etc/ssh/sshd_config.d" }
local USUAL_KEY_FILES = ".ssh/authorized_keys .ssh/authorized_keys2"

--- The facts for `login.name`. Each `observe` here gives keys that start with `login`, for the top of `seen`.
---@param seen table
---@return table
function login.observe(seen)
  return { login_ssh = fs.login(), login_user = seen.login_ssh == false and facts.server.login_user() }
end

---@param seen table
---@return string?
function login.name(seen)
  return seen.login_ssh and seen.login_ssh.user or seen.login_user
end

--- The files themselves, or those in the folders.
---@param places string[]
---@return table<string, Fact>
local function read_all(places)
  local lookups = {}
  for _, place in ipairs(places) do
    lookups[place] = fs.lookup(place, { follow = true, detail = "content", tree = place:find("%.d$") ~= nil })
  end
  return lookups
end

--- Their text, and whether that is all: a link in a folder is not followed.
---@param nodes table<string, Node>
---@return string
---@return boolean
local function text_of(nodes)
  local texts, is_whole = {}, true
  for _, node in pairs(nodes) do
    for _, file in ipairs(node.entries or { node }) do
      texts[#texts + 1], is_whole = file.content, is_whole and file.type ~= "link"
    end
  end
  return table.concat(texts, "\n\n"), is_whole
end

---@param seen table
---@return table
local function observe_rules(seen)
  local name = login.name(seen)
  return merge(login.observe(seen), {
    login_account = name and facts.server.user(name),
    login_groups = facts.server.login_groups(),
    login_rules = read_all(RULE_FILES),
  })
end

---@param text string
---@param seen table
---@return table<string, boolean> statements
---@return table<string, boolean> groups
local function needed_rules(text, seen)
  local account = { name = assert(login.name(seen)), uid = (seen.login_account or {}).uid, groups = seen.login_groups }
  return rules.needed(rules.statements(text), account)
end

--- Whether a line may be the one that let this run in. Without SSH of its own, the run may be inside someone's login.
---@param entry Key
---@param seen table
---@return boolean
local function may_let_in(entry, seen)
  local keys = seen.login_ssh and seen.login_ssh.keys
  for _, key in ipairs(keys or {}) do
    if key.fingerprint == fingerprint(entry) or key.is_certified and entry.options:lower():find("cert%-authority") then
      return true
    end
  end
  return not keys and (seen.login_ssh or seen.login_connection) ~= false
end

--- The lines of a text that may have let this run in, as a set.
---@param text string
---@param seen table
---@return table<string, boolean>
local function own_keys(text, seen)
  local lines = {}
  for line in text:gmatch("[^\r\n]+") do
    local entry = line:find("AAAA", 1, true) and parse_key(line)
    lines[line] = entry and may_let_in(entry, seen) or nil
  end
  return lines
end

--- The files that sshd reads for the login, and their folders. Where it does not tell, they are the usual ones.
---@param seen table
---@return string[]
local function key_files(seen)
  local list = { "/etc/dropbear/authorized_keys" }
  local patterns = seen.login_sshd and seen.login_sshd.authorizedkeysfile
    or "/etc/ssh/*/%u /etc/ssh/*/%u/* /etc/ssh/*keys"
  for pattern in (patterns .. " " .. USUAL_KEY_FILES):gmatch("%S+") do
    local path = sshd_path(pattern, seen.login_account)
    table.move({ path, path:match("^(.+)/") }, 1, 2, #list + 1, list)
  end
  return list
end

---@param path string
---@return boolean
local function has_rules(path)
  return regex.test(RULE_FILE, (path:gsub("[\x80-\xFF]", "_")))
end

--- The facts that tell whether sshd reads the path for the login, as `login_reads`.
---@param path string
---@param seen table
---@return table
local function observe_keys(path, seen)
  local name = login.name(seen)
  return merge(login.observe(seen), {
    login_connection = seen.login_ssh == false and facts.server.login_connection(),
    login_account = name and facts.server.user(name),
    login_sshd = name and facts.server.sshd_config(name),
    login_reads = seen.login_account and facts.files.is_among(path, key_files(seen)),
  })
end

--- The facts for `login.why_text_stays`. A file that has neither rules nor keys needs none.
---@param path string
---@param node Node? What it leads to, with its content.
---@param seen table
---@return table
function login.observe_text(path, node, seen)
  if has_rules(path) then
    return observe_rules(seen)
  end
  return (node and node.content or ""):find("[ \t]AAAA") and observe_keys(path, seen) or {}
end

--- Why a file cannot be left with only the text `new`, if it cannot.
---@param node Node As for `login.observe_text`.
---@param new string
---@param seen table
---@return string?
function login.why_text_stays(node, new, seen)
  local old, name = node.content or "", login.name(seen)
  if seen.login_rules then
    local needed = needed_rules(text_of(seen.login_rules) .. "\n\n" .. old, seen)
    for _, statement in ipairs(rules.statements(new)) do
      needed[statement] = nil
    end
    for _, statement in ipairs(rules.statements(old)) do
      if needed[statement] then
        return ("this run logs in as %s, who may need it to become root"):format(name)
      end
    end
  elseif seen.login_reads then
    local kept, is_lost = own_keys(new, seen), false
    for line in pairs(own_keys(old, seen)) do
      is_lost = is_lost or not kept[line]
    end
    local is_known = seen.login_ssh and seen.login_ssh.keys
    local why = is_known and "this run logs in as %s by it" or "%s logged in with a key that this run cannot tell"
    return is_lost and why:format(name) or nil
  end
end

--- The facts for `login.why_path_stays`. Only the login's own files are read, since another may be a private key.
---@param node Node
---@param seen table
---@return table
function login.observe_path(node, seen)
  local observed = {}
  if node.type ~= "file" and node.type ~= "link" then
    return observed
  elseif has_rules(node.path) then
    observed = observe_rules(seen)
  elseif regex.test("ssh|dropbear|auth|key", (node.path:lower():gsub("[\x80-\xFF]", ""))) then
    observed = observe_keys(node.path, seen)
  end
  local is_read = observed.login_rules or seen.login_reads
  observed.login_file = is_read and fs.lookup(node.path, { follow = true, detail = "content" })
  return observed
end

--- Why a whole file or a link cannot be removed, if it cannot.
---@param seen table
---@return string?
function login.why_path_stays(seen)
  if seen.login_file and seen.login_file.type == "directory" then
    return ("it leads to the keys of %s, as whom this run logs in"):format(login.name(seen))
  end
  return seen.login_file and login.why_text_stays(seen.login_file, "", seen) or nil
end

--- The facts for `login.why_member_stays`.
---@param user string
---@param seen table
---@return table
function login.observe_member(user, seen)
  if login.name(seen) ~= user then
    return login.observe(seen)
  end
  local observed = observe_rules(seen)
  observed.login_sshd, observed.login_sshd_files = facts.server.sshd_config(user), read_all(SSHD_FILES)
  return observed
end

--- Whether sshd's AllowGroups, or a Match block, may go by the group.
---@param name string
---@param seen table
---@return boolean
local function matters_to_sshd(name, seen)
  local allowed = seen.login_sshd and seen.login_sshd.allowgroups
  for line in text_of(seen.login_sshd_files):gmatch("[^\n]+") do
    local _, last = line:lower():find("^%s*allowgroups[%s=]")
    allowed = not last and allowed
    last = last or select(2, line:lower():find("^%s*match%f[%W].-%f[%w]group[%s=]"))
    for pattern in (last and line:sub(last + 1) or ""):gmatch('[^%s,="]+') do
      if name:find("^" .. pattern:gsub("%p", "%%%0"):gsub("%%%*", ".*"):gsub("%%%?", ".") .. "$") then
        return true
      end
    end
  end
  -- sshd has the setting from a file that was not read.
  return allowed and true or false
end

--- Why the login must stay in a group, if it is the member and must.
---@param group table Its record.
---@param seen table
---@return string?
function login.why_member_stays(group, seen)
  if not seen.login_rules then
    return nil
  end
  local text, is_whole = text_of(seen.login_rules)
  local statements, groups = needed_rules(text, seen)
  for statement in pairs(statements) do
    is_whole = is_whole and (not statement:find("^@include") or statement:find(" /etc/sudoers%.d/?$") ~= nil)
  end
  local is_in_rule = groups[rules.spelling(group.name)] or groups["#" .. tostring(group.gid)]
  local need = (login.ADMINISTRATORS[group.name] or is_in_rule or not is_whole) and "become root"
    or matters_to_sshd(group.name, seen) and "get past sshd"
  return need and ("this run logs in as %s, who may need it to %s"):format(login.name(seen), need) or nil
end

return login
