local editing = require "ansible.modules._editing"
local keys = require "ansible.modules._authorized_keys"

--- The keys that the task gives, as they are to be written.
---@param args table
---@param task AnsibleTask
---@return AuthorizedKey[]
local function given_keys(args, task)
  local text, path, list = args.key, args.key:match("^file://(.*)$"), {}
  if path then
    text = task:get(facts.files.content(path)) or task:fail(("the file of keys %s does not exist"):format(path))
  elseif text:find("^http") and not args.validate_certs then
    task:unsupported("`validate_certs: false`", "have the host trust the server's certificate")
  elseif text:find("^http") then
    text = task:get(facts.server.fetched(text))
  end
  for line in text:gmatch("[^\r\n]+") do
    if not line:find("^#") then
      local entry = keys.parse(line)
        or task:fail("invalid key specified: " .. (line:find("PRIVATE") and "a private key" or line))
      entry.options = args.key_options and keys.options(args.key_options) or entry.options
      entry.comment = args.comment or entry.comment
      list[#list + 1] = entry
    end
  end
  return list
end

--- A group that is only planned has no number yet, but as a rule the user's name.
---@param user table
---@param task AnsibleTask
---@return string|integer
local function group_of(user, task)
  local namesake = is_unknown(user.gid) and task:get(facts.server.group(user.name))
  return namesake and namesake.gid == user.gid and user.name or user.gid
end

return ansible.module {
  summary = "Keep public keys in a user's `authorized_keys`, or out of it.",
  collection = "ansible.posix",
  differences = {
    "A key that goes after a last line without a newline is not joined to it.",
    "A link that leads to another user's file or folder is not followed; the task fails.",
    "Keys at a URL are fetched with the host's curl or wget.",
  },
  args = {
    user = { "str", required = true },
    key = { "str", required = true },
    state = { "str", default = "present", choices = { "present", "absent" } },
    key_options = { "str" },
    comment = { "str" },
    exclusive = { "bool", default = false },
    path = { "path" },
    manage_dir = { "bool", default = true },
    follow = { "bool", default = false },
    validate_certs = { "bool", default = true },
  },
  run = function(args, task)
    local given = given_keys(args, task)
    local user = task:get(facts.server.user(args.user)) or task:fail(("the user %s does not exist"):format(args.user))
    local path = args.path or user.home:gsub("/+$", "") .. "/.ssh/authorized_keys"
    ---@type Rule
    local function rule(text)
      return keys.edit(text, given, args.state == "present", args.exclusive)
    end
    -- Owners and modes are set only along with a change to the keys.
    local call = { path = path, user = args.user, group = group_of(user, task), mode = "600", follow = args.follow }
    if args.manage_dir and rule(task:get(facts.files.content(path)) or nil) then
      local folder = path:match("^(.+)/") or task:fail "`path` must have a folder, unless `manage_dir` is false"
      task:call(
        "files.directory",
        { path = folder, user = call.user, group = call.group, mode = "700", create_remote_dir = false }
      )
    end
    editing.call(task, call, rule)
    return merge(args, { keyfile = path })
  end,
}
