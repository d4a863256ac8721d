-- `pip.virtualenv` and `pip.venv`, which differ only in the tool that they prefer.
local paths = require "deploy.files.paths"
local umask = require "deploy.commands.umask"

local SITE = "include%-system%-site%-packages *= *(%a+)"
-- Only what the tools and pip made. The folder may hold a project too, with programs of its own in `bin` and `lib`.
local CLEAR = [[cd -- "$1" || exit
cat lib*/python*/site-packages/*.dist-info/RECORD 2>/dev/null | while IFS=, read -r file _; do
  case $file in ../../../bin/*) rm -f -- "bin/${file##*/}" || exit ;; esac
done || exit
rm -rf bin/python bin/python[0-9]* bin/pip bin/pip[0-9]* bin/[Aa]ctivate bin/[Aa]ctivate.* bin/activate_this.py \
  lib/python[0-9]* lib64/python[0-9]* include/python[0-9]* include/site pyvenv.cfg]]

---@param args table
---@param packages table|false
---@param own table|false Its Python.
---@return table
local function expect(args, packages, own)
  local expected = {}
  expected[facts.pip.satisfies] = function(old, _, program)
    return program:sub(1, #args.path + 1) ~= args.path .. "/" and old
  end
  for _, program in ipairs { "/bin/pip", "/bin/pip3" } do
    expected[facts.pip.packages(args.path .. program)] = packages or {}
  end
  expected[facts.pip.python(args.path .. "/bin/python")] = own
  return expected
end

---@param args table
---@param python table
---@return Command
local function make_command(args, python)
  local program = args.python or "python3"
  local words = { program, "-m", "venv" }
  if not args.venv and python.virtualenv then
    words = { "virtualenv", "--python=" .. program }
  elseif not python.venv then
    missing(program .. " cannot make environments; install python3-venv or virtualenv")
  end
  words[#words + 1] = args.site_packages and "--system-site-packages" or nil
  words[#words + 1] = args.always_copy and "--copies" or nil
  table.move({ "--", args.path }, 1, 2, #words + 1, words)
  return umask.apply(words, args.umask)
end

--- Makes it, or with `release` replaces the one that is there.
---@param args table
---@param seen table
---@param release string?
---@return Change
local function make(args, seen, release)
  local python = seen.python or missing((args.python or "python3") .. " is not installed")
  local site = args.site_packages
  if site == nil then
    site = (seen.config.content or ""):match(SITE) == "true"
  end
  local run = { make_command(merge(args, { site_packages = site }), python) }
  if release then
    table.insert(run, 1, sh(CLEAR, args.path))
  end
  local packages = { pip = unknown(), ["*"] = site and unknown() or nil }
  packages.setuptools = version(python.version) < version "3.12" and unknown() or nil
  local config = ("include-system-site-packages = %s\nversion = %s\n"):format(site, python.version)
  local leaves = paths.folders(seen.folder, {})
  leaves[#leaves + 1] = fs.directory { path = args.path .. "/bin" }
  for name, content in pairs { ["pyvenv.cfg"] = config, ["bin/python"] = "", ["bin/pip"] = "" } do
    leaves[#leaves + 1] = fs.write { path = args.path .. "/" .. name, content = content, follow = false }
  end
  return change[release and "replace" or "create"] {
    target = args.path,
    before = release and { python = release },
    after = { python = python.version },
    reason = release and "it is made anew, without its packages",
    run = run,
    expect = expect(args, packages, merge(python, { site_packages = true })),
    leaves = leaves,
    stale = { everything },
  }
end

--- uv makes environments without pip. Their own Python adds it, since the host's may be another.
---@param args table
---@param own table
---@return Change
local function add_pip(args, own)
  local python = args.path .. "/bin/python"
  local run = { python, "-m", "ensurepip", "--default-pip" }
  if not own.venv then
    missing(("%s has no pip, and its Python cannot add one; install python3-venv"):format(args.path))
  end
  return change.update {
    target = args.path,
    before = { pip = false },
    after = { pip = true },
    run = run,
    expect = expect(args, { pip = unknown(), ["*"] = unknown() }, own),
    leaves = { fs.write { path = args.path .. "/bin/pip", content = "", follow = false } },
    stale = { everything },
  }
end

--- When a system's upgrade moves `python3` on, the link still works, but no package is found any more.
---@param seen table
---@return boolean
local function is_usable(seen)
  return seen.config.type and seen.own and seen.own.site_packages
end

---@param args table
---@param seen table
---@return Change|Change[]|nil
local function plan(args, seen)
  local config = seen.config.content
  if seen.folder.type and seen.folder.type ~= "directory" or seen.folder.type and not args.present and not config then
    refuse(("%s is a %s and no Python environment"):format(args.path, seen.folder.type))
  elseif not args.present then
    return config and change.delete { run = fs.remove { path = args.path }, expect = expect(args, false, false) }
  end
  if args.as_it_is and is_usable(seen) and seen.pip.type then
    return nil
  elseif seen.own and not config then
    -- Such as conda's, or a whole installation. It can be used, but making one here would overwrite its programs.
    local differs = not seen.pip.type
      or args.site_packages ~= nil
      or args.python and (seen.python or {}).version ~= seen.own.version
    return differs
        and refuse(
          ("%s holds a Python that neither venv nor virtualenv made, so it cannot be changed"):format(args.path)
        )
      or nil
  end
  local release = config
    and (("\n" .. config):match("\nversion[_%a]* *= *(%d+%.%d+)") or seen.own and seen.own.version or "unknown")
  if not is_usable(seen) or args.python and (seen.python or {}).version ~= release then
    return make(args, seen, release)
  end
  local changes = { not seen.pip.type and add_pip(args, seen.own) or nil }
  if args.site_packages ~= nil and args.site_packages ~= (config:match(SITE) == "true") then
    local line = "include-system-site-packages = " .. tostring(args.site_packages)
    local content = config:find(SITE) and config:gsub(SITE, line) or line .. "\n" .. config
    local refresh = {
      [facts.pip.packages(args.path .. "/bin/pip")] = function(packages)
        return merge(packages, { ["*"] = unknown() })
      end,
    }
    changes[#changes + 1] =
      change.update { run = fs.write { path = args.path .. "/pyvenv.cfg", content = content }, expect = refresh }
  end
  return changes
end

---@param definition table
---@return Operation
return function(definition)
  definition.details = "If `python` is of another release, or the environment's own is gone or has become another, "
    .. "it plans a `replace`, "
    .. "which removes its packages and their programs. One without pip, as uv makes them, gets pip. "
    .. "A folder that is no environment is never removed."
  definition.subject = "path"
  definition.args = merge({
    path = { "path", required = true, doc = "Its folder." },
    present = { "boolean", default = true, doc = "false removes the folder." },
    python = { "string", doc = "The interpreter. A new one has `python3`." },
    site_packages = { "boolean", doc = "Whether it sees the system's packages. A new one does not." },
    as_it_is = { "boolean", default = false, doc = "Leave one that works as it is, whatever its Python and settings." },
    umask = umask.argument,
    always_copy = { "boolean", default = false, doc = "Make it with copies, and not links." },
  }, definition.args)
  definition.prepare = function(args)
    args.path, args.venv = args.path:gsub("(.)/+$", "%1"), args.venv ~= false
    umask.check(args.umask)
    if args.python and not args.python:find("^[^-]") then
      refuse("`python` must name a program")
    end
  end
  definition.observe = function(args, seen)
    local is_broken = seen.pip and not is_usable(seen)
    return {
      folder = fs.lookup(args.path, { follow = true }),
      config = fs.lookup(args.path .. "/pyvenv.cfg", { follow = true, detail = "content" }),
      own = args.present and facts.pip.python(args.path .. "/bin/python"),
      pip = fs.lookup(args.path .. "/bin/pip"),
      python = args.present and (args.python or is_broken) and facts.pip.python(args.python or "python3"),
    }
  end
  definition.plan = plan
  return operation(definition)
end
