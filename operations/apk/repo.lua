local address = require "deploy.commands.address"
local edit = require "deploy.files.edit"
local repositories = require "operations.apk._repositories"
local resources = require "deploy.files.resources"
local source_list = require "deploy.packages.source_list"

--- Whether a listed repository is the wanted one. It is false if it must give way, and nil if it is another.
---@param entry ApkEntry
---@param args table
---@return boolean?
local function judge(entry, args)
  local url = args.src:gsub("/+$", "")
  if address.split(entry.url) ~= address.split(url) then
    return nil
  elseif entry.tag == args.tag then
    return args.present and entry.url == url
  elseif args.present and not entry.tag or not (args.present or args.tag) then
    return false
  end
end

--- Why a line cannot be edited: it belongs to a package, or lists other repositories too.
---@param entry ApkEntry
---@param entries ApkEntry[]
---@return string?
local function obstacle(entry, entries)
  local path = entry.file.path
  if not path:find("^/etc/") then
    local advice = "%s lists it, and belongs to a package; put a file without it at /etc/apk/repositories.d/%s"
    return advice:format(path, path:match("[^/]*$"))
  end
  for _, other in ipairs(entries) do
    if other ~= entry and other.file == entry.file and other.number == entry.number then
      return ("line %d of %s lists it together with others; change that line with files.line"):format(
        entry.number,
        path
      )
    end
  end
end

---@param args table
---@return string
local function line_of(args)
  return (args.tag and "@" .. args.tag .. " " or "") .. args.src
end

---@param args table
---@param seen table
---@return Resource[]?
local function owns(args, seen)
  if not args.present then
    return nil
  end
  local entries, url = repositories.entries(repositories.files(seen)), address.split((args.src:gsub("/+$", "")))
  local id, text = line_of { tag = args.tag, src = url }, line_of(args)
  local line = { kind = "files.line", id = "apk " .. id, label = "the repository " .. id, exists = false }
  local path = repositories.MAIN
  for _, entry in ipairs(entries) do
    local verdict = judge(entry, args)
    if verdict ~= nil and not line.exists then
      line.exists, line.implied, path = true, obstacle(entry, entries) ~= nil, entry.file.path
      line.replaces = entry.tag ~= args.tag and "apk " .. url
      text = verdict and edit.split(entry.file.text)[entry.number] or text
    end
  end
  line.args, line.found = { digest = hash.sha256(text) }, { path = path }
  return resources.parts(seen.places[1], { line })
end

return operation {
  summary = "Keep a repository in `/etc/apk/repositories`, or out of it.",
  details = "It counts in a `.list` file of `repositories.d` too. Other lines stay. apk fetches a new repository's "
    .. "index when it first needs it.",
  example = [[apk.repo { src = "https://dl-cdn.alpinelinux.org/alpine/edge/testing", tag = "testing" }]],
  subject = "src",
  args = {
    src = { "string", required = true, doc = "Its URL, or a folder on the host." },
    tag = { "string", doc = "Use it only for packages that are asked for as `name@TAG`. It replaces a line without." },
    present = { "boolean", default = true, doc = "false removes it: with `tag` that line, and otherwise all." },
  },
  prepare = function(args)
    args.tag = args.tag and args.tag:gsub("^@", "")
    if not regex.test([[^(\w+://|/)\S+$]], args.src) then
      refuse(("`src` must be a URL or an absolute path without spaces, not %q"):format(args.src))
    elseif args.tag and not args.tag:find("^[%w_.-]+$") then
      refuse(("`tag` must be one word, not %q"):format(args.tag))
    end
  end,
  observe = function(_, seen)
    return repositories.observe(seen)
  end,
  owns = owns,
  plan = function(args, seen)
    local files, unwanted, is_listed = repositories.files(seen), {}, false
    local entries = repositories.entries(files)
    for _, entry in ipairs(entries) do
      local verdict = judge(entry, args)
      is_listed = is_listed or verdict == true
      if verdict == false then
        local why = obstacle(entry, entries)
        unwanted[#unwanted + 1] = why and refuse(why) or entry
      end
    end
    local edited, texts, advice = {}, {}, nil
    local line = args.present and not is_listed and line_of(args)
    for position = #unwanted, 1, -1 do
      local entry = unwanted[position]
      edited[entry.file.path] = edited[entry.file.path] or edit.split(entry.file.text)
      edit.splice(edited[entry.file.path], entry.number, entry.number, { position == 1 and line or nil })
      advice = entry.tag ~= args.tag and "keep only the call with `tag`, which replaces a line without one" or advice
    end
    if line and not unwanted[1] then
      local lines = edit.split(seen.places[1].content or "")
      edit.insert(lines, #lines + 1, line)
      edited[repositories.MAIN] = lines
    end
    for path, lines in pairs(edited) do
      texts[path] = edit.join(lines)
    end
    local changes = source_list.changes(files, texts, seen.places[1], advice)
    return changes, args.present and "it is listed" or "it is not listed"
  end,
}
