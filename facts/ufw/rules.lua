local ufw = require "deploy.tools.ufw"

local ANYWHERE = { ["0.0.0.0/0"] = "any", ["::/0"] = "any" }
local LOGS = { log = "new", ["log-all"] = "all" }

---@param word string?
---@return string|false
local function app_name(word)
  return word ~= nil and word ~= "-" and (word:gsub("%%20", " "))
end

---@param hex string?
---@return string|false
local function comment_text(hex)
  return hex ~= nil and (hex:gsub("%x%x", function(digits)
    return string.char(tonumber(digits, 16))
  end))
end

--- ufw keeps each rule as a comment of six to nine words, and skips any other.
---@param tuple string
---@param version 4|6
---@return UfwRule?
local function rule_of(tuple, version)
  local words = {}
  for word in tuple:gsub(" comment=.*", ""):gmatch("%S+") do
    words[#words + 1] = word
  end
  if #words < 6 or #words > 9 then
    return nil
  end
  local way = #words % 2 == 1 and table.remove(words) or "in"
  local action, log = words[1]:gsub("^route:", ""):match("^(%a*)_?(.*)$")
  local direction = words[1]:find("^route:") and "routed" or way:match("^%a+")
  local inward, outward = way:match("^in_([^!]+)"), way:match("^out_(.+)") or way:match("!out_(.+)")
  return {
    version = version,
    action = action,
    direction = direction,
    proto = words[2],
    port = ufw.sorted(words[3]),
    to = ANYWHERE[words[4]] or words[4],
    from_port = ufw.sorted(words[5]),
    from = ANYWHERE[words[6]] or words[6],
    app = app_name(words[7]),
    from_app = app_name(words[8]),
    interface = inward or direction == "out" and outward or false,
    out_interface = direction == "routed" and outward or false,
    log = LOGS[log] or false,
    comment = comment_text(tuple:match(" comment=(%x+)")),
  }
end

return fact {
  summary = "ufw's rules in order, whether it is enabled or not. A rule for both IP versions is there once for each.",
  details = "Each has `version` (4 or 6), `from_app`, and the fields that `ufw.rule` takes. An address, port or "
    .. 'protocol that is not restricted is "any", and anything else that is not set is false. '
    .. "A profile has a rule for each of its entries.",
  example = [[host:get(facts.ufw.rules())]],
  paths = ufw.RULES,
  command = function()
    return sh(ufw.IF_INSTALLED .. [[grep '^### tuple ###' "$@" || test $? = 1]], table.unpack(ufw.RULES))
  end,
  parse = function(out)
    local rules = json.list {}
    for six, tuple in out.stdout:gmatch("user(6?)%.rules:### tuple ###([^\n]*)") do
      rules[#rules + 1] = rule_of(tuple, six == "" and 4 or 6)
    end
    return rules
  end,
}
