-- The operation that keeps Python programs, each in an environment of its own, through pipx or uv.

local address = require "deploy.commands.address"
local pip = require "deploy.tools.pip"
local requirement = require "deploy.packages.python_requirement"
local words_of = require "deploy.commands.words"

---@class ToolRequirement: Requirement
---@field name string
---@field extras string[]

---@class ToolWork
---@field wanted ToolRequirement
---@field old table? From the installer's fact.
---@field unmet string[] The additions of the call that it lacks.
---@field additions string[] All that it is to have, with those that others added.
---@field kept string? The requirement for its present version, if that is to stay.

---@class ToolManager
---@field installer ToolInstaller
---@field subject string The argument that lists the tools.
---@field additions string The argument that lists packages to put beside them.
---@field refused_options string A regex for the options that an argument stands for, or that would hide the tool.
---@field installed fun(global: boolean): Fact
---@field newest fun(name: string, requirements: string[], global: boolean): Fact
---@field install fun(args: table, work: ToolWork): string[][] The installer's words for each command.
---@field uninstall string[]
---@field keeps_additions boolean? It leaves them in an environment that works, without being told.
---@field spares_foreign boolean? When it uninstalls, it leaves another's file of a program's name.
---@field reinstall string? Shell text to put around the commands (`%s`) for a tool that is there.
---@field env table<string, string>? For an installation.

-- An installer that fails may remove the environment that it was changing, so a copy comes back in its place.
local REPLACE = [[cp -a -- "$folder" "$saved/old" || exit
$clear
{ $install; } && exit
code=$?
rm -rf -- "$folder" && mv -- "$saved/old" "$folder" || exit
for link; do [ -e "$link" ] || ln -sf -- "$folder/bin/${link##*/}" "$link"; done
exit "$code"]]

---@param text string
---@return ToolRequirement
local function parse(text)
  local plain, extras = text:gsub("^([%w_.-]+)%s*%[[%w_.,%s-]*%]", "%1"), {}
  local wanted = requirement.parse(plain)
  if not wanted.clauses or not text:find("^%w%C*$") then
    refuse(("%q is no package of an index; list each by itself, as NAME, NAME==VERSION or NAME[EXTRA]"):format(text))
  end
  for extra in (text:match("%[(.-)%]") or ""):gmatch("[^%s,]+") do
    extras[#extras + 1] = pip.normal(extra)
  end
  return merge(wanted, { text = text, extras = extras })
end

---@param manager ToolManager
---@param args table
local function prepare(manager, args)
  if not args.present and (args.latest or args[manager.additions]) then
    refuse(("`latest` and `%s` contradict `present = false`"):format(manager.additions))
  end
  args.options = words_of(args.extra_args, "extra_args")
  for _, word in ipairs(args.options) do
    if select(2, address.split(word)) then
      refuse("an address with a login would show in the process list; name that index in `_env`")
    elseif regex.test(manager.refused_options, word) then
      refuse(("`extra_args` cannot hold %s; see `global`, `latest` and `%s`"):format(word, manager.additions))
    end
  end
  for key, argument in pairs { wanted = manager.subject, added = manager.additions } do
    local names = {}
    args[key] = {}
    for index, text in ipairs(words_of(args[argument], argument)) do
      local wanted = parse(text)
      if names[wanted.name] then
        refuse(("`%s` names %s twice"):format(argument, wanted.name))
      end
      args[key][index], names[wanted.name] = wanted, true
    end
  end
end

--- The call's additions, and those that the tool has besides.
---@param args table
---@param old table?
---@return string[] requirements
---@return string? lost One that cannot be asked for again.
local function all_additions(args, old)
  local all, texts, lost = merge(old and old.additions), {}, nil
  for _, added in ipairs(args.added) do
    all[added.name] = added.text
  end
  for name, text in pairs(all) do
    texts[#texts + 1], lost = text or nil, not text and name or lost
  end
  return texts, lost
end

---@param args table
---@param old table?
---@return string[]
local function unmet_additions(args, old)
  local unmet = {}
  for _, added in ipairs(args.added) do
    local have = old and old.additions[added.name] ~= nil and old.packages[added.name]
    unmet[#unmet + 1] = not (have and (is_unknown(have) or requirement.fits(added, have))) and added.text or nil
  end
  return unmet
end

--- The first of a tool's programs that is in this state.
---@param old table?
---@param state string
---@return string?
local function program_in(old, state)
  for path, found in pairs(old and old.programs or {}) do
    if found == state then
      return path
    end
  end
end

--- What is wrong with an installed tool, apart from its version.
---@param work ToolWork
---@param old table
---@return string?
local function flaw(work, old)
  local absent, extras = program_in(old, "absent"), (" %s "):format(table.concat(old.extras, " "))
  for _, extra in ipairs(work.wanted.extras) do
    if not extras:find(" " .. extra .. " ", 1, true) then
      return "it lacks the extra " .. extra
    end
  end
  return absent and absent .. " is gone" or work.unmet[1] and "it lacks " .. table.concat(work.unmet, ", ")
end

--- What is shown for a tool that is to be there, or nil if it is right.
---@param args table
---@param work ToolWork
---@param newest string|false|nil
---@return Change?
local function difference(args, work, newest)
  local wanted, old = work.wanted, work.old
  local pinned = requirement.pinned(wanted)
  local fields = { target = wanted.name, before = old and old.version, after = pinned or newest or unknown() }
  if not old then
    return change.create(fields)
  elseif not old.version then
    return change.replace(merge(fields, { reason = "its environment does not work" }))
  end
  local reason = flaw(work, old)
  if is_unknown(old.version) then
    fields.reason, fields.maybe = reason, not reason and "an earlier step decides its version"
    return (reason or args.latest or wanted.clauses[1]) and change.update(fields) or nil
  elseif
    not requirement.fits(wanted, old.version)
    or newest and not pep440.satisfies(old.version, ">=" .. newest:match("^[^+]*"))
  then
    return change.update(fields)
  elseif args.latest and not pinned and not newest then
    return change.run { target = "upgrade " .. wanted.name, watch = true }
  end
  work.kept = wanted.text:match("^[^=<>!~]*") .. "==" .. old.version
  return reason and change.update { target = wanted.name, reason = reason }
end

---@param manager ToolManager
---@param args table
---@param work ToolWork
---@return Command
local function install_command(manager, args, work)
  local lines, links, old = {}, {}, work.old
  for index, words in ipairs(manager.install(args, work)) do
    lines[index] = '"$program"'
    for _, word in ipairs(words) do
      lines[index] = lines[index] .. " " .. quote(word)
    end
  end
  local script = table.concat(lines, " && ")
  for path, state in pairs(old and old.programs or {}) do
    links[#links + 1] = state == "linked" and path or nil
  end
  local command = manager.installer.script(args.global, script)
  if old and old.folder then
    local install = (manager.reinstall or "%s"):format(script)
    local parts = { install = install, clear = old.version and "" or 'rm -rf -- "$folder" "$@"' }
    script = "folder=$1; shift\n" .. REPLACE:gsub("%$(%a+)", parts)
    command = manager.installer.script(args.global, script, old.folder, table.unpack(links))
    command.work = { saved = old.folder:match("^(.*/)[^/]*/[^/]*$") }
  end
  command.env = merge(command.env, manager.env)
  command.label = ("%s: install %s"):format(manager.installer.program, work.wanted.text)
  return command
end

---@param old table?
local function refuse_foreign(old)
  local path = program_in(old, "foreign")
  if path then
    refuse(("%s is another's file, where this tool's program belongs; move it away"):format(path))
  end
end

---@param manager ToolManager
---@param args table
---@param wanted ToolRequirement
---@param seen table
---@return Change? due
---@return table? tool What it becomes.
local function add(manager, args, wanted, seen)
  local old = seen.tools[wanted.name]
  local additions, lost = all_additions(args, old)
  local work = { wanted = wanted, old = old, unmet = unmet_additions(args, old), additions = additions }
  refuse_foreign(old)
  local due = difference(args, work, seen.newest[wanted.name])
  if not due then
    return nil
  elseif lost and not (manager.keeps_additions and old.version) then
    refuse(("%s would lose %s, which came from no index; remove %s first"):format(wanted.name, lost, wanted.name))
  end
  due.run = install_command(manager, args, work)
  local tool = merge({ additions = {}, packages = {} }, old, { extras = wanted.extras })
  tool.version, tool.programs = due.after or work.kept and old.version or unknown(), {}
  for _, added in ipairs(args.added) do
    tool.additions[added.name], tool.packages[added.name] = added.text, unknown()
  end
  return due, tool
end

---@param manager ToolManager
---@param args table
---@param wanted ToolRequirement
---@param seen table
---@return Change?
local function remove(manager, args, wanted, seen)
  local old = seen.tools[wanted.name]
  if not old or type(old.version) == "string" and not requirement.fits(wanted, old.version) then
    return nil
  end
  refuse_foreign(not manager.spares_foreign and old or nil)
  local run = manager.installer.script(args.global, '"$program" "$@"', table.unpack(manager.uninstall))
  run[#run + 1], run.label = wanted.name, ("%s: uninstall %s"):format(manager.installer.program, wanted.name)
  return change.delete { target = wanted.name, before = old.version, run = run }
end

---@param manager ToolManager
---@param args table
---@param seen table
---@return Resource[]
local function owns(manager, args, seen)
  local list = {}
  for index, wanted in ipairs(args.wanted) do
    local old = seen.tools[wanted.name]
    list[index] = {
      kind = manager.installer.program .. ".tool",
      id = ("%s %s"):format(args.global and "" or seen.home, wanted.name),
      label = ("%s's tool %s"):format(manager.installer.program, wanted.name),
      exists = old ~= nil,
      args = { tool = wanted.name, global = args.global },
      found = old and { folder = old.folder },
    }
  end
  return list
end

---@param manager ToolManager
---@param definition Operation Its texts, and the arguments that the manager names.
---@return Operation
return function(manager, definition)
  definition.subject = manager.subject
  definition.details = "A tool whose program is gone or whose Python no longer works is installed again, with the "
    .. "packages that others added to it. If a change fails, the old version comes back. Paths and URLs are refused. "
    .. "With `latest`, a plan asks the index and may download, unless there are `extra_args`. "
    .. definition.details
  definition.args = merge(definition.args, {
    [manager.subject] = { "list", required = true, doc = "Each a name, perhaps with extras and versions." },
    [manager.additions] = { "list", doc = "Packages to keep in each one's environment, in the same form." },
    present = { "boolean", default = true, doc = "false removes them, with their environments." },
    latest = { "boolean", default = false, doc = "Upgrade each to the newest version that fits." },
    extra_args = { "string|list", doc = "Further words for `install`. A change to them alone installs nothing." },
  })
  definition.prepare = function(args)
    prepare(manager, args)
  end
  definition.observe = function(args, seen)
    local newest = {}
    for _, wanted in ipairs(args.latest and not args.options[1] and seen.tools and args.wanted or {}) do
      local old = seen.tools[wanted.name]
      if old and old.folder and type(old.version) == "string" and not requirement.pinned(wanted) then
        newest[wanted.name] =
          manager.newest(wanted.name, { wanted.text, table.unpack((all_additions(args, old))) }, args.global)
      end
    end
    return { tools = manager.installed(args.global), newest = next(newest) and newest, home = facts.server.home() }
  end
  definition.owns = function(args, seen)
    return args.present and owns(manager, args, seen)
  end
  definition.plan = function(args, seen)
    local changes, tools = {}, merge(seen.tools)
    for _, wanted in ipairs(args.wanted) do
      local due, tool = (args.present and add or remove)(manager, args, wanted, merge({ newest = {} }, seen))
      if due then
        changes[#changes + 1], tools[wanted.name] = due, tool
        due.expect, due.stale = { tools = merge(tools) }, args.present and { everything } or {}
      end
    end
    return changes, args.present and "already installed" or "not installed"
  end
  return operation(definition)
end
