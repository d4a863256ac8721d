local other_files = require "deploy.packages.repo_sections"
local source = require "deploy.packages.source"

---@param args table
---@return string
local function section(args)
  local lines = { ("[%s]"):format(args.src), "name=" .. (args.description or args.src) }
  local settings = { baseurl = args.baseurl, enabled = args.enabled, gpgcheck = args.gpgcheck, type = args.type }
  settings.gpgkey = args.gpgkey and table.concat(args.gpgkey, " ")
  for name, value in pairs(merge(settings, args.options)) do
    lines[#lines + 1] = ("%s=%s"):format(name, value == true and 1 or value or 0)
  end
  return table.concat(lines, "\n") .. "\n"
end

---@param args table
local function check(args)
  source.check_one_line(args)
  args.file_name = source.is_url(args.src) and args.src:match("([^/?]*)%f[?\0]"):gsub("%.repo$", "") or args.src
  source.check_file_name("src", args.file_name)
  local options = args.options or {}
  for name in pairs(options) do
    local _ = tostring(name):find("^%a[%w_]*$") or refuse(("%q is no setting's name for `options`"):format(name))
  end
  if source.is_url(args.src) then
    if args.baseurl or args.description or args.gpgkey or args.options or not (args.enabled and args.gpgcheck) then
      refuse("a `.repo` file from a URL is kept as it is; to give settings, make `src` a name and set `baseurl`")
    end
  elseif args.present and args.src == "main" then
    refuse("a section called `main` holds general settings; give the repository another name")
  elseif args.present and not (args.baseurl or options.metalink or options.mirrorlist) then
    refuse("a repository needs `baseurl`, unless `src` is the URL of a `.repo` file")
  end
end

--- The operation that keeps a `.repo` file.
---@param folders string[] Its folder, and then any with overrides.
---@param definition table
---@return Operation
return function(folders, definition)
  definition.summary = ("Keep a repository as a file of its own in `%s`."):format(folders[1])
  definition.subject, definition.prepare, definition.owns = "src", check, "steps"
  definition.args = merge({
    src = { "string", required = true, doc = "Its name, or the URL of a `.repo` file, which every run fetches." },
    present = { "boolean", default = true, doc = "false removes the file, and its section from any other." },
    baseurl = { "string", doc = "Its address." },
    description = { "string", doc = "The name that is shown; by default `src`." },
    enabled = { "boolean", default = true, doc = "false keeps it from being used." },
    gpgcheck = { "boolean", default = true, doc = "Check signatures." },
    gpgkey = { "list", doc = "The URLs of its keys." },
    options = { "table", doc = "Further settings, such as `{ priority = 10 }`." },
  }, definition.args)
  definition.observe = function(args)
    return { fetched = args.present and source.is_url(args.src) and source.fact(args.src) }
  end
  definition.steps = function(args, seen)
    if seen.fetched and not regex.test([[(?m)^\[.+\]\s*$]], seen.fetched) then
      refuse(args.src .. " is no `.repo` file")
    end
    local path = ("%s/%s.repo"):format(folders[1], args.file_name)
    local content = args.present and (seen.fetched or section(args))
    local text = content or ("[%s]"):format(args.src)
    local advice = seen.fetched and "both addresses end in the same name; fetch one with files.download" or nil
    return {
      step(other_files, { folders = folders, path = path, text = text, present = args.present }),
      source.file(path, content, advice),
    }
  end
  return operation(definition)
end
