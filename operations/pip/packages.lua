local index_options = require "operations.pip._options"
local install = require "operations.pip._install"
local requirement = require "operations.pip._requirement"
local words_of = require "deploy.commands.words"

local converge = operation {
  observe = function(args, seen)
    local file, offered = seen.requirements, {}
    for _, wanted in ipairs(args.latest and seen.packages and args.wanted or {}) do
      if wanted.clauses and not requirement.pinned(wanted) and type(seen.packages[wanted.name]) == "string" then
        offered[wanted.name] = facts.pip.versions(wanted.name, args.program, args.index_options)
      end
    end
    local asks_pip = args.present
      and not args.latest
      and (file and file.content or not args.requirements and args.others[1])
    return {
      packages = facts.pip.packages(args.program),
      requirements = args.requirements and fs.lookup(args.requirements, { follow = true, detail = "content" }),
      offered = next(offered) and offered,
      satisfied = asks_pip
        and not install.is_opaque(args, file and file.content)
        and facts.pip.satisfies(install.other_words(args), args.program),
    }
  end,
  plan = function(args, seen)
    if seen.requirements and seen.requirements.type ~= "file" then
      missing(("the file %s does not exist"):format(args.requirements))
    end
    return (args.present and install.add or install.remove)(args, seen)
  end,
}

return operation {
  summary = "Keep Python packages installed, or removed.",
  details = "Names with versions are judged from the installed list. Extras, markers and `requirements` are judged by "
    .. "pip 22.2 or later, without an index. Paths, URLs, files that include others, and any of these with `latest` "
    .. "are installed on every run, and count as changed if a version differs. "
    .. "A login in an address reaches pip 21 or later in a private file.",
  example = [[pip.packages { packages = { "flask>=3,<4", "gunicorn" }, virtualenv = "/srv/app/venv" }]],
  subject = "packages",
  args = {
    packages = { "list", doc = "Each as pip takes it, such as `flask==3.0.3`." },
    present = { "boolean", default = true, doc = "false removes them, but not their dependencies." },
    latest = { "boolean", default = false, doc = "Upgrade to the newest version that fits." },
    requirements = { "path", doc = "A requirements file on the host." },
    pip = { "string", default = "pip", doc = "The program. `pip` may be `pip3`." },
    virtualenv = { "path", doc = "The environment to use. It is made if need be." },
    virtualenv_kwargs = { "table", doc = "Further arguments of `pip.virtualenv`." },
    extra_install_args = { "string|list", doc = "Further words for `pip install`." },
  },
  prepare = function(args)
    if not (args.packages or args.requirements) then
      refuse("pip.packages needs `packages` or `requirements`; a nil value counts as missing")
    elseif args.latest and not args.present then
      refuse("`latest` and `present = false` contradict each other")
    end
    args.packages, args.wanted, args.others = words_of(args.packages, "packages"), {}, {}
    for index, text in ipairs(args.packages) do
      args.wanted[index] = requirement.parse(text)
      args.others[#args.others + 1] = not args.wanted[index].clauses and text or nil
      if
        not text:find("^[%w./]%C*$") or not (args.wanted[index].name or args.present and not text:find("^[%w_-]+ "))
      then
        refuse(("%q is no package for pip; list each by itself, and options in `extra_install_args`"):format(text))
      end
    end
    args.options = words_of(args.extra_install_args, "extra_install_args")
    args.index_options = index_options(args.options)
    args.program = args.virtualenv and args.virtualenv:gsub("/+$", "") .. "/bin/" .. args.pip or args.pip
  end,
  observe = function(args)
    return { environment = args.virtualenv and not args.present and fs.lookup(args.program) }
  end,
  steps = function(args, seen)
    if seen.environment and not seen.environment.type then
      return nil, args.virtualenv .. " does not exist"
    elseif args.virtualenv and args.present then
      return { step("pip.virtualenv", merge(args.virtualenv_kwargs, { path = args.virtualenv })), step(converge, args) }
    end
    return step(converge, args)
  end,
}
