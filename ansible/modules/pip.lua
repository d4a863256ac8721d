local packages = require "ansible.modules._packages"

--- Text is split at commas, also at those of `a>1,<2` and `a[b,c]`.
---@param pieces string[]
---@return string[]
local function rejoined(pieces)
  local names = {}
  for _, piece in ipairs(pieces) do
    local last = names[#names]
    if last and (piece:find("^[<>=!~]") or last:find("%[[^%]]*$")) then
      names[#names] = last .. "," .. piece
    else
      names[#names + 1] = piece
    end
  end
  return names
end

---@param args table
---@param task AnsibleTask
---@return string[]
local function requirements(args, task)
  local names = rejoined(packages.names(args.name))
  if args.state == "absent" then
    -- `pip uninstall` takes whichever version is there.
    for position, name in ipairs(names) do
      names[position] = name:match("^([%w_.-]+)%s*[%[<>=!~]") or name
    end
    return names
  elseif not (args.version and names[1]) then
    return names
  elseif names[2] or names[1]:find("[<>=]") then
    task:fail "`version` needs one name, without a version of its own"
  elseif args.state == "latest" then
    task:fail "`version` cannot go with `state: latest`"
  end
  return { names[1] .. (args.version:find("^%s*%d") and "==" or "") .. args.version }
end

---@param folder string?
---@param path string?
---@return string?
local function within(folder, path)
  return folder and path and not path:find("^[/~]") and folder .. "/" .. path or path
end

--- The arguments of `pip.virtualenv`.
---@param args table
---@param task AnsibleTask
---@return table
local function environment(args, task)
  local command = args.virtualenv_command
  local python = command:match("^(%S+) %-m venv$")
  if python and args.virtualenv_python then
    task:fail "`virtualenv_python` cannot go with venv"
  elseif not (python or regex.test([[^(/usr/bin/)?virtualenv$|^(/usr/bin/)?python3 -m virtualenv$]], command)) then
    task:unsupported(("`virtualenv_command: %s`"):format(command), "it can be `virtualenv` or `PYTHON -m venv`")
  end
  return {
    venv = python ~= nil,
    python = python or args.virtualenv_python,
    site_packages = args.virtualenv_site_packages or nil,
    as_it_is = true,
  }
end

return ansible.module {
  summary = "Keep Python packages installed, or removed.",
  differences = {
    "Without `executable` it runs the `pip` or `pip3` on the path. Where virtualenv is lacking, it uses venv.",
    "`state: absent` makes no environment, and one whose Python is gone is made anew.",
    "Packages that are there are not installed again for `--force-reinstall` or `--ignore-installed`.",
    "`--target`, `--prefix` and `--root` are refused, since pip cannot tell what is installed there.",
    "The result has no `cmd`, and its `stdout` is empty if pip had nothing to do.",
  },
  args = {
    name = { "list" },
    version = { "str" },
    requirements = { "str" },
    state = { "str", default = "present", choices = { "present", "absent", "latest" } },
    executable = { "path" },
    extra_args = { "str" },
    editable = { "bool", default = false },
    break_system_packages = { "bool", default = false },
    virtualenv = { "path" },
    virtualenv_command = { "path", default = "virtualenv" },
    virtualenv_python = { "str" },
    virtualenv_site_packages = { "bool", default = false },
    chdir = { "path" },
    umask = { "str" },
  },
  run = function(args, task)
    if (args.name == nil) == (args.requirements == nil) then
      task:fail "`pip` needs either `name` or `requirements`"
    elseif args.executable and args.virtualenv then
      task:fail "only one of `executable` and `virtualenv` can be given"
    end
    local names = requirements(args, task)
    if not (names[1] or args.requirements) then
      return {}
    end
    local ran = task:call("pip.packages", {
      packages = names,
      requirements = within(args.chdir, args.requirements),
      present = args.state ~= "absent",
      latest = args.state == "latest",
      pip = args.executable,
      virtualenv = within(args.chdir, args.virtualenv),
      virtualenv_kwargs = args.virtualenv and environment(args, task),
      extra_install_args = packages.words(packages.split(args.extra_args, task), args.editable and "-e"),
      umask = args.umask,
      _chdir = args.chdir,
      _env = args.break_system_packages and { PIP_BREAK_SYSTEM_PACKAGES = "1" } or nil,
    })
    local fields = packages.output(ran)
    for _, name in ipairs { "name", "version", "state", "requirements", "virtualenv" } do
      fields[name] = args[name] or ansible.null
    end
    return fields
  end,
}
