local python_tools = require "deploy.packages.python_tools"
local uv = require "deploy.tools.uv"

---@param args table
---@param work ToolWork
---@return string[][]
local function install(args, work)
  local words = { "tool", "install", table.unpack(args.options) }
  for _, addition in ipairs(work.additions) do
    words[#words + 1] = "--with=" .. addition
  end
  local first = { table.unpack(words) }
  words[#words + 1] = args.latest and not work.kept and "--upgrade" or nil
  words[#words + 1] = work.wanted.text
  if not work.kept then
    return { words }
  end
  -- Only a reinstallation brings back a program, and unless it is pinned it upgrades. The second call drops the pin.
  table.move({ "--reinstall-package=" .. work.wanted.name, work.kept }, 1, 2, #first + 1, first)
  return { first, words }
end

return python_tools({
  installer = uv,
  subject = "tools",
  additions = "with",
  refused_options = "^(-[ewU]|--(with|from|editable|force|upgrade)(=|$))",
  installed = function(global)
    return facts.uv.tools(global)
  end,
  newest = function(name, requirements, global)
    return facts.uv.newest(name, requirements, global)
  end,
  install = install,
  uninstall = { "tool", "uninstall" },
}, {
  summary = "Keep Python programs installed with `uv tool`, for the acting user or for all; or removed.",
  details = "Choose an index in uv's settings, or with `UV_DEFAULT_INDEX` in `_env`.",
  example = [[uv.tools { tools = { "ruff", "mkdocs>=1.6,<2" }, _sudo = true, _sudo_user = "app" }]],
  args = {
    global = { "boolean", default = false, doc = "Keep them in `/opt/uv`, with their programs in `/usr/local/bin`." },
  },
})
