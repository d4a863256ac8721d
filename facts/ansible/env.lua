local ordered = require "facts.ansible._ordered"

return fact {
  summary = "Ansible's `env`: the environment that commands get, without `LC_ALL`, which every fact sets.",
  stable = true,
  private = true,
  command = function()
    return { "cat", "/proc/self/environ" }
  end,
  parse = function(out)
    local env, names = {}, {}
    for name, value in out.stdout:gmatch("([^=\0]+)=([^\0]*)") do
      if name ~= "LC_ALL" and name:find("^[%w_]+$") then
        env[name], names[#names + 1] = value, name
      end
    end
    return { env = ordered(table.concat(names, " "), env) }
  end,
}
