-- The removal of a part of a file, for a definition in `owned/`.
local edit = require "deploy.files.edit"
local encoding = require "deploy.files.encoding"
local login = require "deploy.accounts.login"

--- `definition.edit(text, args)` gives the text without the part, or nil and why it stays. The arguments `path`,
--- `validate` and `pending` are added. A part that the login needs stays too.
---@param definition table
---@return Operation
return function(definition)
  local transform = definition.edit
  definition.edit = nil
  definition.args = merge(definition.args, {
    path = { "path", required = true },
    validate = { "string" },
    pending = { "table" },
  })
  definition.observe = function(args, seen)
    local file = seen.at and seen.at.target
    return merge(edit.observe(args.path, {}, seen), login.observe_text(args.path, file, seen))
  end
  definition.plan = function(args, seen)
    local reason
    if seen.at.target.type ~= "file" then
      return nil
    end
    local planned = edit.plan(args.path, { validate = args.validate }, seen, function(bytes)
      return encoding.keep(args.path, bytes, function(text)
        local new
        new, reason = transform(text, args)
        local needed = new and login.why_text_stays(seen.at.target, new, seen)
        reason = needed or reason
        return not needed and new or text
      end)
    end)
    return planned, reason
  end
  return operation(definition)
end
