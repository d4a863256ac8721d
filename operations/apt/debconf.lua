local command = require "deploy.packages.apt_command"
local packages = require "deploy.packages.operations"

local TYPES = { "string", "boolean", "select", "multiselect", "password", "note", "text", "error", "title" }

---@param args table
---@return string
local function plain(args)
  return secret.is(args.value) and secret.reveal(args.value) or tostring(args.value)
end

---@param choices string
---@return string
local function sorted(choices)
  local list = regex.split(", *", choices)
  table.sort(list)
  return table.concat(list, ", ")
end

return operation {
  summary = "Answer a package's debconf question, usually before it is installed.",
  details = "An installed package is not configured again. Some packages erase a password once they have used it.",
  example = [[apt.debconf { package = "postfix", question = "postfix/mailname", value = "example.org" }]],
  subject = "question",
  args = {
    package = { "string", required = true, doc = "The package that owns the question." },
    question = { "string", required = true, doc = "The question's name." },
    value = { "secret|boolean|number", required = true, doc = "The answer." },
    type = {
      "string",
      choices = TYPES,
      default = function(args)
        return type(args.value) == "boolean" and "boolean" or secret.is(args.value) and "password" or "string"
      end,
      doc = "The question's type; by default it follows from the value, and a secret is a password.",
    },
    unseen = { "boolean", default = false, doc = "Leave the question to be asked, with this as its default." },
    lock_timeout = packages.lock_timeout,
  },
  prepare = function(args)
    if not (args.package:find("^%w%S*$") and args.question:find("^%w%S*$")) then
      refuse("`package` and `question` must each be one word")
    elseif regex.test([[[\r\n]|\\n|\\$|^\s|\s$]], plain(args)) then
      refuse("debconf cannot store a `value` with a line break, `\\n`, a last backslash, or a space at either end")
    end
  end,
  observe = function(args)
    return { answer = facts.apt.debconf(args.question) }
  end,
  plan = function(args, seen)
    local value, old = plain(args), seen.answer or {}
    local is_reordered = args.type == "multiselect" and old.value and sorted(old.value) == sorted(value)
    if is_reordered or old.value == value or old.sha256 == hash.sha256(value) or (value == "" and not seen.answer) then
      return nil, "it has that answer"
    end
    local is_hidden = args.type == "password" or secret.is(args.value)
    local line = ("%s %s %s %s\n"):format(args.package, args.question, args.type, value)
    local run = command.locking(args, { "debconf-set-selections", args.unseen and "--unseen" or nil })
    run.stdin = is_hidden and secret.wrap(line) or line
    return change[seen.answer and "update" or "create"] {
      target = args.question,
      before = not is_hidden and old.value or nil,
      after = not is_hidden and value or nil,
      run = run,
      expect = { answer = is_hidden and { sha256 = hash.sha256(value) } or { value = value } },
      stale = {},
    }
  end,
}
