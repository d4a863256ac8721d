local install = require "operations.pip._install"
local options_of = require "operations.pip._options"
local requirement = require "deploy.packages.python_requirement"
local requirements_file = require "operations.pip._requirements_file"
local umask = require "deploy.commands.umask"
local words_of = require "deploy.commands.words"

--- Each package that the call or its file names. Without a path, pip installs for the acting user.
---@param args table
---@param seen table
---@return Resource[]
local function owns(args, seen)
  local names, list, program = {}, {}, args.program:gsub("pip3$", "pip")
  for _, wanted in ipairs(args.wanted) do
    names[wanted.name or requirement.name_in(wanted.text) or ""] = true
  end
  for _, line in ipairs(requirements_file.read(args.requirements, seen).lines) do
    names[requirement.name_in(line) or ""] = true
  end
  names[""] = nil
  for name in pairs(args.present and names or {}) do
    list[#list + 1] = {
      kind = "pip.package",
      id = ("%s %s %s"):format(program:find("^/") and "" or seen.home, program, name),
      label = ("the Python package %s"):format(name),
      exists = seen.packages[name] ~= nil,
      args = { package = name, pip = args.program, options = install.removal_options(args.options.all) },
    }
  end
  return list
end

---@param args table
---@return string
local function program_of(args)
  return args.virtualenv and args.virtualenv:gsub("/+$", "") .. "/bin/" .. args.pip or args.pip
end

--- pip does not know `~`, and is not asked in `_chdir`. These lookups give the whole paths.
---@param args table
---@return table<string, Fact>
local function places(args)
  local lookups = {}
  for name, pattern in pairs { virtualenv = "^~", pip = "^~", requirements = "^[^/]" } do
    lookups[name] = (args[name] or ""):find(pattern) and fs.lookup(args[name]) or nil
  end
  return lookups
end

local converge = operation {
  observe = function(args, seen)
    local observed = install.observe(args, seen)
    observed.home = facts.server.home()
    return observed
  end,
  owns = owns,
  plan = function(args, seen)
    local file = requirements_file.read(args.requirements, seen)
    if file.absent then
      missing(("the file %s does not exist"):format(file.absent))
    end
    return (args.present and install.add or install.remove)(args, seen, file.lines)
  end,
}

return operation {
  summary = "Keep Python packages installed, or removed.",
  details = "Names with versions are judged from the installed list. Extras, markers and `requirements` are judged by "
    .. "pip 22.2 or later, without an index. Paths, URLs, files that include others, and any of these with `latest` "
    .. "are installed on every run, and count as changed if a version, a commit or the content differs. "
    .. "With `latest`, a plan may download newer versions to see which fit together. "
    .. "A login in an address reaches pip 21 or later in a private file.",
  example = [[pip.packages { packages = { "flask>=3,<4", "gunicorn" }, virtualenv = "/srv/app/venv" }]],
  subject = "packages",
  args = {
    packages = { "list", doc = "Each as pip takes it, such as `flask==3.0.3`." },
    present = { "boolean", default = true, doc = "false removes them, but not their dependencies." },
    latest = { "boolean", default = false, doc = "Upgrade to the newest versions that fit together." },
    requirements = { "path", doc = "A requirements file on the host." },
    pip = { "string", default = "pip", doc = "The program. `pip` may be `pip3`." },
    virtualenv = { "path", doc = "The environment to use. It is made if need be." },
    virtualenv_kwargs = { "table", doc = "Further arguments of `pip.virtualenv`." },
    umask = umask.argument,
    extra_install_args = { "string|list", doc = "Further words for `pip install`. `--upgrade` means `latest`." },
  },
  prepare = function(args)
    if not (args.packages or args.requirements) then
      refuse("pip.packages needs `packages` or `requirements`; a nil value counts as missing")
    elseif args.latest and not args.present then
      refuse("`latest` and `present = false` contradict each other")
    elseif args.virtualenv_kwargs and not args.virtualenv then
      refuse("`virtualenv_kwargs` needs `virtualenv`")
    end
    umask.check(args.umask)
    args.options = options_of(words_of(args.extra_install_args, "extra_install_args"))
    args.latest = args.latest or args.present and args.options.upgrades
    args.packages, args.wanted, args.others = words_of(args.packages, "packages"), {}, {}
    for index, text in ipairs(args.packages) do
      args.wanted[index] = requirement.parse(text)
      args.others[#args.others + 1] = (args.options.requires or not args.wanted[index].clauses) and text or nil
      if
        not text:find("^[%w./]%C*$") or not (args.wanted[index].name or args.present and not text:find("^[%w_-]+ "))
      then
        refuse(("%q is no package for pip; list each by itself, and options in `extra_install_args`"):format(text))
      end
    end
    args.program = program_of(args)
  end,
  observe = function(args)
    local removes = args.virtualenv and not args.present
    return {
      places = places(args),
      program = removes and fs.lookup(args.program),
      interpreter = removes and fs.lookup(args.virtualenv .. "/bin/python"),
    }
  end,
  owns = "steps",
  steps = function(given, seen)
    local args = merge(given)
    for name, node in pairs(seen.places) do
      args[name] = node.path
    end
    args.program = program_of(args)
    if seen.program and not seen.program.type and seen.interpreter.type then
      missing(("%s does not exist; `pip.virtualenv` adds pip to an environment"):format(args.program))
    elseif seen.program and not seen.program.type then
      return nil, args.virtualenv .. " does not exist"
    elseif args.virtualenv and args.present then
      return {
        step("pip.virtualenv", merge(args.virtualenv_kwargs, { path = args.virtualenv, umask = args.umask })),
        step(converge, args),
      }
    end
    return step(converge, args)
  end,
}
