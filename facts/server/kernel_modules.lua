-- A kernel without module support has no /proc/modules, and lsmod fails.
local LIST = [[lsmod || [ ! -e /proc/modules ] || exit
built_in=/lib/modules/$(uname -r)/modules.builtin
[ ! -e "$built_in" ] || cat "$built_in"]]

return fact {
  summary = "The kernel's modules by name, with `_` for `-`. Each has `built_in`, and the list `used_by`.",
  requires = "lsmod",
  command = function()
    return sh(LIST)
  end,
  parse = function(out)
    local modules = {}
    for line in out.stdout:gmatch("[^\n]+") do
      local loaded, users = line:match("^(%S+)%s+%d+%s+%-?%d*%s*(%S*)")
      local name = loaded or line:match("([^/]+)%.ko$")
      if name then
        local used_by = json.list {}
        for user in (users or ""):gmatch("[%w_]+") do
          used_by[#used_by + 1] = user
        end
        modules[name:gsub("-", "_")] = { built_in = not loaded, used_by = used_by }
      end
    end
    return modules
  end,
}
