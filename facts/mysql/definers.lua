local client = require "deploy.tools.mysql"

local QUERY = [[
SELECT JSON_ARRAY(definer) FROM information_schema.views WHERE security_type = 'DEFINER';
SELECT JSON_ARRAY(definer) FROM information_schema.routines WHERE security_type = 'DEFINER';
SELECT JSON_ARRAY(definer) FROM information_schema.triggers;
SELECT JSON_ARRAY(definer) FROM information_schema.events;
]]

return fact {
  summary = "The set of MySQL or MariaDB accounts, as `user@host`, that a view, routine, trigger or event runs as.",
  args = { client.login_argument },
  success_codes = {},
  command = function(login)
    return client.own(login, QUERY)
  end,
  parse = function(out)
    local definers = {}
    for _, row in ipairs(client.rows(out)) do
      definers[json.decode(row)[1] or ""] = true
    end
    return definers
  end,
}
