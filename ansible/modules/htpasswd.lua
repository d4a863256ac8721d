local attributes = require "ansible.modules._attributes"
local editing = require "ansible.modules._editing"
local hashes = require "ansible.modules._htpasswd_hashes"

--- The first line of a name counts, and blank lines go.
---@param args table
---@return Rule
local function rule_of(args)
  local start, password = args.name .. ":", args.password and secret.reveal(args.password)
  -- A plan and its run must write the same line, so the salt is no random one.
  local seed = table.concat({ host.name, args.path, args.name }, "\0")
  return function(text)
    local lines, own, has_blanks = {}, nil, ("\n" .. (text or "")):find("\n%s*\n")
    for index, line in ipairs(editing.lines(has_blanks and editing.as_text(text) or text)) do
      if line:find("^%s*[^%s#]") and not line:find("^[^:]*:[^:]*$") then
        refuse(("line %d of %s is not a name and a hash"):format(index, args.path))
      end
      lines[#lines + 1] = line:find("%S") and line or nil
      own = own or line:sub(1, #start) == start and #lines or nil
    end
    if args.state == "absent" then
      local removed = own and table.remove(lines, own)
      return text and table.concat(lines), { msg = removed and "Remove " .. args.name or args.name .. " not present" }
    elseif own and hashes.verify(assert(password), editing.trim(lines[own]:sub(#start + 1))) then
      return table.concat(lines), { msg = args.name .. " already present" }
    end
    lines[#lines] = lines[1] and editing.ended(lines[#lines])
    lines[own or #lines + 1] = start .. hashes.make(args.hash_scheme, assert(password), seed) .. "\n"
    local msg = text and "Add/update " .. args.name or ("Created %s and added %s"):format(args.path, args.name)
    return table.concat(lines), { msg = msg }
  end
end

return ansible.module {
  summary = "Keep a user's password in a file for HTTP basic authentication, or out of it.",
  collection = "community.general",
  differences = {
    "The host needs no passlib.",
    "Removing the file's blank lines counts as a change.",
    "The task fails if the user has a hash of another kind than those of `hash_scheme`; remove that entry first.",
    attributes.differences.label,
  },
  args = attributes.args {
    path = { "path", required = true, aliases = { "dest", "destfile" } },
    name = { "str", required = true, aliases = { "username" } },
    password = { "secret" },
    hash_scheme = {
      "str",
      default = "apr_md5_crypt",
      aliases = { "crypt_scheme" },
      choices = { "apr_md5_crypt", "md5_crypt", "ldap_sha1" },
    },
    state = { "str", default = "present", choices = { "present", "absent" } },
    create = { "bool", default = true },
  },
  run = function(args, task)
    if args.state == "present" and not args.password then
      task:fail "`state: present` needs `password`"
    elseif args.name:find("[:\0\t\r\n]") or #args.name > 255 then
      task:fail "`name` cannot have a colon, a tab or a line break, or more than 255 bytes"
    end
    local _, told = editing.file(args, task, { create = args.create or args.state == "absent" }, rule_of(args))
    return { msg = told "msg" }
  end,
}
