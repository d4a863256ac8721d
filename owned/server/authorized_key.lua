local edit = require "deploy.files.edit"
local fingerprint = require "deploy.accounts.fingerprint"
local parse = require "deploy.accounts.authorized_key"
local removal = require "deploy.files.removal"

return removal {
  summary = "A key in an `authorized_keys` file, whatever options and comment it has been given since.",
  args = { fingerprint = { "string", required = true } },
  edit = function(text, args)
    local lines = edit.split(text)
    edit.remove_all(lines, function(line)
      local entry = parse(line)
      return entry and fingerprint(entry) == args.fingerprint
    end)
    return edit.join(lines)
  end,
}
