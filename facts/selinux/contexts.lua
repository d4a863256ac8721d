local selinux = require "deploy.tools.selinux"

return fact {
  summary = "The file context rules that were added to SELinux's policy. Of two that match a path, the later counts.",
  details = "Each has `target`, `file_type`, `se_type`, and unless that is `<<none>>` also `se_user` and any `range`.",
  returns = "{ target: string, file_type: string, se_type: string, se_user: string?, range: string? }[]",
  success_codes = {},
  command = function()
    return selinux.read "semanage fcontext -l -C -n"
  end,
  parse = function(out)
    local rules = json.list {}
    for line in selinux.output(out):gmatch("[^\n]+") do
      local target, words, context = line:match("^(%S+) +(%l+ ?%l*) +(%S+) *$")
      for file_type, names in pairs(selinux.FILE_TYPES) do
        if words and names[2] == words:gsub(" $", "") then
          local user, se_type, range = context:match("^([^:]+):[^:]+:([^:]+):?(.*)$")
          rules[#rules + 1] = {
            target = target,
            file_type = file_type,
            se_type = se_type or "<<none>>",
            se_user = user,
            range = range ~= "" and range or nil,
          }
        end
      end
    end
    return rules
  end,
}
