local pipx = require "deploy.tools.pipx"
local python_tools = require "deploy.packages.python_tools"

-- `--force` would overwrite another's file where a new version has a further program, so pipx links elsewhere.
local REINSTALL = [[(export PIPX_BIN_DIR="$saved/bin"; %s) && mkdir -p -- "$bin" && {
  for link; do [ -e "$link" ] || rm -f -- "$link"; done
  for link in "$saved"/bin/*; do [ -e "$bin/${link##*/}" ] || [ ! -L "$link" ] || mv -f -- "$link" "$bin"; done
}]]

---@param args table
---@param work ToolWork
---@return string[][]
local function install(args, work)
  local old, wanted = work.old or {}, work.wanted
  local words = { "install", table.unpack(args.options) }
  table.move(old.options or {}, 1, #(old.options or {}), #words + 1, words)
  words[#words + 1] = old.version and "--force" or nil
  -- pipx takes the newest version that fits, even where one is installed.
  words[#words + 1] = work.kept or wanted.text
  local lacking = old.version and work.unmet or work.additions
  return { words, lacking[1] and { "inject", "--force", wanted.name, table.unpack(lacking) } }
end

return python_tools({
  installer = pipx,
  subject = "packages",
  additions = "inject",
  refused_options = "^(-e|--(global|suffix|editable|force|upgrade))(=|$)",
  installed = function(global)
    return facts.pipx.packages(global)
  end,
  newest = function(name, requirements, global)
    return facts.pipx.newest(name, requirements, global)
  end,
  install = install,
  reinstall = REINSTALL,
  uninstall = { "uninstall" },
  keeps_additions = true,
  spares_foreign = true,
  -- With `--force`, older releases of pipx leave a version that fits as it is.
  env = { PIP_UPGRADE = "1" },
}, {
  summary = "Keep Python programs installed with pipx, for the acting user or for all; or removed.",
  details = "Choose an index in pip's settings, or with `PIP_INDEX_URL` in `_env`.",
  example = [[pipx.packages { packages = { "httpie", "black==25.1.0" }, global = true }]],
  args = {
    global = { "boolean", default = false, doc = "Keep them in `/opt/pipx`, with their programs in `/usr/local/bin`." },
  },
})
