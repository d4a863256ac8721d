-- What the modules that leave a file share: its owner, mode and label, `validate`, and the result's fields about it.

local stat = require "ansible.modules._stat"

local attributes = {}

local LABEL_PARTS = { seuser = "se_user", serole = "se_role", setype = "se_type", selevel = "se_level" }

--- For a module's `differences`.
attributes.differences = {
  label = "`seuser`, `serole`, `setype` and `selevel` are refused on a host where SELinux is on.",
  backup = "A run makes one backup of each file. Its name has 0 for the process, and the run's start in UTC.",
  validate = "Without `validate`, the files of sudo, doas and sshd are checked by their own programs.",
  hard_links = "A file with further hard links is written in place, so they stay one file.",
}

--- A module's `own` arguments, with those for the file's attributes.
---@param own table<string, AnsibleArgument>
---@return table<string, AnsibleArgument>
function attributes.args(own)
  own.owner, own.group, own.mode = { "str" }, { "str" }, { "mode" }
  own.attributes = { "str", aliases = { "attr" } }
  for name in pairs(LABEL_PARTS) do
    own[name] = { "str" }
  end
  -- It allows a write in place where no other can work, which the operations do by themselves.
  own.unsafe_writes = { "bool", default = false }
  return own
end

---@param text string?
---@return string?
local function given(text)
  return text ~= "" and text or nil
end

local USUAL_UMASK, LETTERS = tonumber("022", 8), { r = 4, w = 2, x = 1 }

--- A mode as the operations take it. They read a clause that names nobody, such as `+w`, as one for all, where Ansible
--- leaves out what the umask has.
---@param text string?
---@param task AnsibleTask
---@return string?
function attributes.mode(text, task)
  if not given(text) or not ("," .. text):find(",[-+=]") then
    return given(text and (text:gsub("^0o", "0")))
  end
  local umask = (stat.try(task, fs.lookup "/") or {}).umask or USUAL_UMASK
  local spelled = ("," .. text):gsub(",([-+=][^,]*)", function(clause)
    local clauses = ""
    for place, who in ipairs { "o", "g", "u" } do
      local allowed = clause:gsub("[rwx]", function(letter)
        return umask >> (place - 1) * 3 & LETTERS[letter] == 0 and letter or ""
      end)
      clauses = clauses .. "," .. who .. allowed
    end
    return clauses
  end)
  return spelled:sub(2)
end

---@param args table
---@param task AnsibleTask
---@param call table?
---@return table
local function with_owner(args, task, call)
  local own = { user = given(args.owner), group = given(args.group), mode = attributes.mode(args.mode, task) }
  return merge(own, call or {}, { backup = args.backup and "~" or nil })
end

--- An operation's arguments `call`, with the task's owner, mode and `backup`, for a module that sets no label or flags.
---@param args table
---@param task AnsibleTask
---@param call table?
---@return table
function attributes.of(args, task, call)
  if given(args.attributes) then
    task:unsupported(("`attributes` of `%s`"):format(task.entry.action), "set them in a `file` task of their own")
  end
  for name in pairs(LABEL_PARTS) do
    -- Where SELinux is off, a label means nothing to Ansible either.
    if given(args[name]) and task:get(facts.server.selinux()) then
      task:unsupported(("`%s` where SELinux is on"):format(name), "set it in a `file` task of its own")
    end
  end
  return with_owner(args, task, call)
end

--- Gives a path the task's SELinux label and flags, if it names any.
---@param args table
---@param task AnsibleTask
---@param place fun(): table? The other arguments of `selinux.label`, or nil to leave it. It is called only if need be.
function attributes.mark(args, task, place)
  local parts = {}
  for name, own in pairs(LABEL_PARTS) do
    parts[own] = given(args[name])
    if args[name] == "_default" and task:get(facts.server.selinux()) then
      task:unsupported(("`%s: _default` where SELinux is on"):format(name))
    end
  end
  local where = next(parts) and stat.try(task, facts.server.selinux()) ~= false and place()
  if where then
    task:call("selinux.label", merge(parts, where))
  end
  where = given(args.attributes) and place()
  if where and where.recursive then
    task:unsupported "`attributes` with `recurse`"
  elseif where then
    task:call("files.flags", { path = where.path, flags = (args.attributes:gsub("^%a", "=%0")) })
  end
end

--- Calls an operation with the task's owner, mode and `backup`, and marks the path that it leaves.
---@param args table
---@param task AnsibleTask
---@param operation string
---@param call table
---@return table result
function attributes.call(args, task, operation, call)
  local left = task:call(operation, with_owner(args, task, call))
  attributes.mark(args, task, function()
    if call.dest and call._create_only and not left.changed then
      return nil
    end
    local path = call.file_name and left.path or call.path or call.dest
    return { path = path, follow = call.follow, recursive = call.recursive }
  end)
  return left
end

--- `validate` as shell text for an operation. Ansible runs its words with no shell.
---@param args table
---@param task AnsibleTask
---@return string?
function attributes.validate(args, task)
  if not given(args.validate) then
    return nil
  elseif not args.validate:find("%s", 1, true) then
    task:fail("validate must contain %s: " .. args.validate)
  end
  local words = shlex.split(args.validate) or task:fail "a quote in `validate` is not closed"
  for index, word in ipairs(words) do
    local pieces = {}
    for piece in (word:gsub("%%%%", "\0") .. "%s"):gmatch("(.-)%%s") do
      pieces[#pieces + 1] = piece ~= "" and quote((piece:gsub("\0", "%%"))):gsub("%%s", "%%''s") or ""
    end
    words[index] = word == "" and "''" or table.concat(pieces, "%s")
  end
  return table.concat(words, " ")
end

local FIELDS = { uid = "uid", gid = "gid", owner = "user", group = "group", size = "size" }

--- A result's `fields`, with those that describe the path.
---@param left table The result of a call that has `stat`.
---@param fields table
---@return table
function attributes.fields(left, fields)
  for name, own in pairs(FIELDS) do
    fields[name] = function()
      local found = left.stat
      return found and (found[own] or tostring(found[own == "user" and "uid" or "gid"])) or nil
    end
  end
  function fields.mode()
    return left.stat and "0" .. left.stat.mode or nil
  end
  fields.state = fields.state
    or function()
      return left.stat and (left.stat.type == "special file" and "file" or left.stat.type) or nil
    end
  return fields
end

return attributes
