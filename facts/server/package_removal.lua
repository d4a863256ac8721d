local apk = require "deploy.tools.apk"
local apt = require "deploy.tools.apt"
local dnf = require "deploy.tools.dnf"
local pacman = require "deploy.tools.pacman"
local zypper = require "deploy.tools.zypper"

---@param text string
---@return string
local function one_line(text)
  return (text:gsub("%s+", " "):match("^ ?(.-) ?$"))
end

--- `words` gives what comes before the names. `moves` gives nil and the manager's words if it would not remove them,
--- and `lasting` matches those words unless the cause is a fault that a later run may not meet.
local MANAGERS = {
  apt = {
    -- Holds are for the caller to judge, since an earlier line may release one.
    words = function(unneeded)
      local cleans = "-oAPT::Get::AutomaticRemove=" .. tostring(unneeded)
      return { "--simulate", "--yes", "--ignore-hold", "--allow-change-held-packages", cleans, "remove" }
    end,
    command = function(words)
      return apt.ask("apt-get", words)
    end,
    moves = function(out)
      local unmet = out.stdout:match("unmet dependencies:\n(.*)") or out.stdout:match("Unsatisfied dependencies:\n(.*)")
      return out.exit_code == 0 and apt.moves(out.stdout) or nil, (unmet or "") .. out.stderr
    end,
    lasting = "[Ee]ssential|generated breaks|Unable to correct problems|Unable to satisfy",
  },
  apk = {
    words = function()
      return { "del", "--rdepends" }
    end,
    command = apk.simulate,
    moves = function(out)
      local moves, said = apk.moves(out.stdout)
      return not said:find("not removed due to", 1, true) and moves or nil, said
    end,
    lasting = "not removed due to",
  },
  dnf = {
    words = function(unneeded)
      return { "remove", "--setopt=clean_requirements_on_remove=" .. (unneeded and 1 or 0) }
    end,
    command = dnf.simulate,
    moves = function(out)
      return dnf.moves(out.stdout)
    end,
    lasting = "Problem|protected",
  },
  zypper = {
    words = function(unneeded)
      return { "--no-refresh", "remove", unneeded and "--clean-deps" or "--no-clean-deps" }
    end,
    command = zypper.simulate,
    moves = function(out)
      return out.stdout:find("<install-summary", 1, true) and zypper.moves(out.stdout), zypper.said(out)
    end,
    lasting = "Problem|lock",
  },
  pacman = {
    words = function(unneeded)
      return { unneeded and "-Rcs" or "-Rc" }
    end,
    command = pacman.simulate,
    moves = function(out)
      return out.exit_code == 0 and pacman.moves(out.stdout, true) or nil, out.stderr
    end,
    lasting = "HoldPkg",
  },
}

return fact {
  summary = "What removing packages with all that need them would do: its `moves`, or the manager's `refusal`.",
  details = "`moves` has each package's version `before` and `after`, by name.",
  returns = "{ moves: table?, refusal: string? }",
  args = {
    require "deploy.packages.manager_argument",
    { "list", name = "names", required = true, doc = "Installed packages." },
    { "boolean", name = "unneeded", default = false, doc = "Also what nothing would need then, as apk always does." },
    { "list", name = "added", doc = "For apt, packages to install at the same time." },
  },
  success_codes = {},
  command = function(manager, names, unneeded, added)
    local words = MANAGERS[manager].words(unneeded or false)
    for _, name in ipairs(names) do
      words[#words + 1] = tostring(name):find("^%-") and refuse(("%q is no package"):format(name)) or name
    end
    for _, name in ipairs(added or {}) do
      words[#words + 1] = tostring(name):find("^%-") and refuse(("%q is no package"):format(name)) or name .. "+"
    end
    return MANAGERS[manager].command(words)
  end,
  parse = function(out, manager, _, _, added)
    local moves, said = MANAGERS[manager].moves(out)
    if not (moves or added or regex.test(MANAGERS[manager].lasting, said)) then
      refuse(said)
    end
    return { moves = moves, refusal = not moves and one_line(said) or nil }
  end,
}
