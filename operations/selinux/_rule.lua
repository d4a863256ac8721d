-- The step of `selinux.context` that keeps its rule.
local selinux = require "deploy.tools.selinux"
local target = require "operations.selinux._target"

---@param verb string
---@param rule table
---@return string
local function semanage(verb, rule)
  local words = { "semanage fcontext", verb, "-f", selinux.FILE_TYPES[rule.file_type][1] }
  for _, option in
    ipairs(verb ~= "-d" and { { "-t", rule.se_type }, { "-s", rule.se_user }, { "-r", rule.range } } or {})
  do
    words[#words + 1] = option[2] and option[1] .. " " .. quote(option[2])
  end
  return table.concat(words, " ") .. " -- " .. quote(rule.target)
end

--- An older semanage does not add a rule that the policy has too, and says so.
---@param rule table
---@return string
local function add(rule)
  local text =
    [[{ said=$(%s 2>&1) || case $said in *'already defined'*) %s ;; *) printf '%%s\n' "$said" >&2 && false ;; esac; }]]
  return text:format(semanage("-a", rule), semanage("-m", rule))
end

--- The rules that must move to the end, as the last one that matches counts: the call's own if a wider one follows it,
--- and then the narrower ones that it would follow.
---@param rules table[] With the call's own among them.
---@param own table
---@return table[]
local function to_move(rules, own)
  local narrower, earlier, is_past, is_hidden = {}, {}, false, false
  for _, rule in ipairs(rules) do
    if rule == own then
      is_past = true
    elseif target.hides(own, rule) then
      narrower[#narrower + 1] = rule
      earlier[#earlier + 1] = not is_past and rule or nil
    elseif is_past and target.hides(rule, own) then
      is_hidden = true
    end
  end
  return is_hidden and { own, table.unpack(narrower) } or earlier
end

---@param rules table[]
---@param unwanted table
---@return table[]
local function without(rules, unwanted)
  local left = json.list {}
  for _, rule in ipairs(rules) do
    left[#left + 1] = rule ~= unwanted and rule or nil
  end
  return left
end

return operation {
  args = {
    target = { "string", required = true },
    file_type = { "string", required = true },
    se_type = { "string", required = true },
    present = { "boolean", required = true },
  },
  observe = function()
    return { rules = facts.selinux.contexts() }
  end,
  plan = function(args, seen)
    local rules = seen.rules
    local own = selinux.find_rule(rules, args)
    local fields = { target = "the rule for " .. args.target, stale = { facts.selinux.mislabelled } }
    if not args.present then
      if not own or own.se_type ~= args.se_type then
        return nil
      end
      fields.before, fields.run, fields.expect =
        own.se_type, selinux.sh(semanage("-d", own)), { rules = without(rules, own) }
      fields.run.label = semanage("-d", own)
      return change.delete(fields)
    end
    local lines, old = {}, own and own.se_type
    if not own then
      own = { target = args.target, file_type = args.file_type, se_type = args.se_type }
      rules[#rules + 1], lines[1] = own, add(own)
    elseif old ~= args.se_type then
      own.se_type = args.se_type
      lines[1] = semanage("-m", own)
    end
    for _, moved in ipairs(to_move(rules, own)) do
      lines[#lines + 1] = semanage("-d", moved) .. " && " .. add(moved)
      rules = without(rules, moved)
      rules[#rules + 1] = moved
      fields.reason = ("the rule for %s must come after any wider one"):format(moved.target)
    end
    if not lines[1] then
      return nil
    end
    fields.before, fields.after, fields.expect = old, args.se_type, { rules = rules }
    fields.run = selinux.sh(table.concat(lines, " && "))
    -- A rule that is moved would be lost if the command ended with the connection.
    fields.run.label, fields.run.detach = semanage(old and "-m" or "-a", own), fields.reason ~= nil
    return change[old and "update" or "create"](fields)
  end,
}
