local address = require "deploy.commands.address"
local git = require "deploy.tools.git"
local npm = require "deploy.tools.npm"
local spec = require "operations.npm._spec"

---@param args table
---@param seen table
---@return Change[]
local function plan(args, seen)
  local changes, later, logins = {}, merge(seen.packages), {}
  local verb = args.present and "install" or "uninstall"
  local run = { "npm", table.unpack(npm.words(args.directory, verb, "--no-audit", "--no-fund", "--")) }
  for _, wanted in ipairs(args.wanted) do
    local name, held = wanted.name, later[wanted.name or ""] or {}
    local have = not (args.present and (held.extraneous or held.invalid)) and held.version or nil
    local due = name and spec.due(wanted, have, seen.offered[name])
    if not name then
      local plain, login = address.split(wanted.text)
      if login and not plain:find("git%+https?://") then
        refuse(("npm would show the login for %s in the process list; put it in `.npmrc`"):format(login.host))
      elseif login then
        address.add(logins, login.origin, login)
      end
      changes[#changes + 1], run[#run + 1] = change.run { target = "install " .. plain, watch = true }, plain
    elseif args.present and due then
      local maybe = is_unknown(have) and "an earlier step decides its version"
      changes[#changes + 1] = change[held.version and "update" or "create"] {
        target = name,
        before = held.version,
        after = due,
        maybe = maybe,
      }
      run[#run + 1], later[name] = seen.offered[name] and name .. "@" .. due or wanted.text, { version = due }
    elseif not args.present and later[name] and (not due or not have or is_unknown(have)) then
      changes[#changes + 1], run[#run + 1], later[name] = change.delete { target = name, before = have }, name, nil
    end
  end
  for name, held in pairs(args.declared and seen.packages or {}) do
    if not held.version or held.invalid then
      changes[#changes + 1], later[name] = change.create { target = name }, { version = unknown() }
    end
  end
  local last = changes[#changes]
  if last and seen.folder and seen.folder.type ~= "directory" then
    missing(("the folder %s does not exist"):format(args.directory))
  elseif last then
    run.env = git.login_env(logins)
    last.run, last.expect, last.stale = run, { packages = later }, { everything }
  end
  return changes
end

return operation {
  summary = "Keep npm packages installed, globally or in a project, or removed.",
  details = "In a project they are also saved in `package.json`. Only a tag or `latest` asks the registry in a plan. "
    .. "A path, URL or alias is installed on every run, and counts as changed if a version or the content differs. "
    .. "npm 12 takes URLs and runs install scripts only as its settings `allow-remote`, `allow-git` and "
    .. "`allow-scripts` permit.",
  example = [[npm.packages { packages = { "pm2@^5", "@angular/cli" } }]],
  subject = "packages",
  args = {
    packages = { "list", doc = "Each a name, perhaps with `@` and a version, range or tag." },
    declared = { "boolean", default = false, doc = "In place of `packages`: all that `package.json` declares." },
    present = { "boolean", default = true, doc = "false removes them, also from `package.json`." },
    latest = { "boolean", default = false, doc = "Move to the `latest` tag, or the highest version in a range." },
    directory = { "path", doc = "The project's folder. Without one, they are global." },
  },
  prepare = function(args)
    if args.latest and not args.present then
      refuse("`latest` and `present = false` contradict each other")
    elseif args.declared == (args.packages ~= nil) then
      refuse("npm.packages needs either `packages` or `declared`; a nil value counts as missing")
    elseif args.declared and (args.latest or not (args.present and args.directory)) then
      refuse("`declared` needs `directory`, and cannot go with `latest` or `present = false`")
    end
    args.directory, args.wanted = args.directory and (args.directory:gsub("(.)/+$", "%1")), {}
    for index, text in ipairs(args.packages or {}) do
      local wanted = spec.parse(tostring(text), args.latest)
      -- A tag moves on, so it does not say which version to remove.
      wanted = not args.present and wanted.query and spec.parse(wanted.name, false) or wanted
      if not (wanted.name or args.present and wanted.text:find("^[%w@./]%C*$") and not wanted.text:find("^[^/]* ")) then
        refuse(("%q is no package for npm; list each by itself, as NAME or NAME@VERSION"):format(text))
      end
      args.wanted[index], args.has_unnamed = wanted, args.has_unnamed or not wanted.name
    end
  end,
  observe = function(args)
    local offered = {}
    for _, wanted in ipairs(args.wanted) do
      offered[wanted.name or ""] = wanted.query and facts.npm.versions(wanted.query, args.directory)
    end
    local folder = args.directory and fs.lookup(args.directory, { follow = true })
    return {
      checksum = args.has_unnamed and facts.npm.checksum(args.directory),
      packages = facts.npm.tree(args.directory),
      offered = offered,
      folder = folder,
      home = not folder and facts.server.home(),
    }
  end,
  owns = function(args, seen)
    local list = {}
    for _, wanted in ipairs(args.present and args.wanted or {}) do
      list[#list + 1] = wanted.name
        and {
          kind = "npm.package",
          id = ("%s %s"):format(seen.folder and seen.folder.path or "global in " .. tostring(seen.home), wanted.name),
          label = "the npm package " .. wanted.name,
          exists = seen.packages[wanted.name] ~= nil,
          args = { package = wanted.name, directory = seen.folder and seen.folder.path or nil },
        }
    end
    return list
  end,
  plan = plan,
}
