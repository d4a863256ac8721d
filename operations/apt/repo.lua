local apt = require "deploy.tools.apt"
local command = require "deploy.packages.apt_command"
local deb822 = require "operations.apt._deb822"
local edit = require "deploy.files.edit"
local literal = require "operations.apt._literal"
local manager = require "deploy.packages.managers.apt"
local one_line = require "deploy.packages.apt_one_line"
local packages = require "deploy.packages.operations"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"
local source = require "deploy.packages.source"
local source_list = require "deploy.packages.source_list"
local sources = require "deploy.packages.apt_sources"

--- apt wants these to agree in all sources for one suite at one address.
local SHARED_OPTIONS = { "signed-by", "trusted" }

---@param file SourceFile
---@return boolean
local function is_deb822(file)
  return file.path:find("%.sources$") ~= nil
end

---@param one AptSource
---@param other AptSource
---@return boolean
local function is_same_suite(one, other)
  return one.suite == other.suite and sources.site(one.uri) == sources.site(other.uri)
end

---@class Listing
---@field is_listed boolean? A line or stanzas have the source, with its options.
---@field paths table<string, boolean>? The files that have it as a line.
---@field outdated AptSource? A line that has it with other options.
---@field is_disputed boolean? A source for the same suite differs in a shared option.

---@param files SourceFile[]
---@param wanted AptSource
---@return Listing
local function survey(files, wanted)
  local listing, components = { paths = {} }, {}
  for _, file in ipairs(files) do
    if is_deb822(file) then
      deb822.find(file.text, wanted, components)
      for _, name in ipairs(SHARED_OPTIONS) do
        for _, value in ipairs(deb822.values(file.text, wanted, name)) do
          listing.is_disputed = listing.is_disputed or value ~= (wanted.options[name] or "")
        end
      end
    end
    for line in (is_deb822(file) and "" or file.text):gmatch("[^\r\n]+") do
      local other = one_line.parse(line)
      if other and other.identity == wanted.identity then
        listing.is_listed, listing.paths[file.path] = true, true
        listing.outdated = not one_line.is_same(other, wanted) and other or listing.outdated
      elseif other and is_same_suite(other, wanted) then
        for _, name in ipairs(SHARED_OPTIONS) do
          listing.is_disputed = listing.is_disputed or other.options[name] ~= wanted.options[name]
        end
      end
    end
  end
  if not listing.is_listed then
    listing.is_listed, listing.is_disputed = true, false
    for _, component in ipairs(wanted.components[1] and wanted.components or { "" }) do
      listing.is_listed = listing.is_listed and components[component]
    end
  end
  return listing
end

--- A `.list` file's text, with the source's lines replaced or removed. Where that gives it a new key, the other
--- lines for its suite get that too, since apt would read none of them otherwise.
---@param text string
---@param args table
---@param wanted AptSource
---@param outdated AptSource?
---@return string
local function rewritten(text, args, wanted, outdated)
  local lines, own = edit.split(text), {}
  for number, line in ipairs(lines) do
    local other = one_line.parse(line)
    if other and other.identity == wanted.identity then
      own[number] = not args.present or next(own) ~= nil and not one_line.is_same(other, wanted)
      if not one_line.is_same(other, wanted) then
        edit.remove(lines, number)
        edit.insert(lines, number, args.src)
      end
    elseif other and outdated and is_same_suite(other, wanted) then
      for _, name in ipairs(SHARED_OPTIONS) do
        if other.options[name] == outdated.options[name] and other.options[name] ~= wanted.options[name] then
          lines[number] = one_line.with_option(lines[number], name, wanted.options[name])
        end
      end
    end
  end
  edit.remove_all(lines, function(_, number)
    return own[number]
  end)
  return edit.join(lines)
end

--- The new texts of the files that must change, by path.
---@param args table
---@param files SourceFile[]
---@param wanted AptSource
---@return table<string, string>
---@return Listing
local function revise(args, files, wanted)
  if args.literal then
    return literal.revise(args, files), {}
  end
  local texts, listing, lines = {}, args.present and survey(files, wanted) or {}, edit.split("")
  for _, file in ipairs(files) do
    local text = file.text
    if not is_deb822(file) then
      text = rewritten(text, args, wanted, listing.outdated)
    elseif not args.present then
      text = deb822.without(text, wanted)
    end
    texts[file.path] = text ~= file.text and text or nil
    lines = file.path == args.path and edit.split(text) or lines
  end
  if args.present and not listing.is_listed then
    edit.insert(lines, #lines + 1, args.src)
    texts[args.path] = edit.join(lines)
  end
  return texts, listing
end

--- What to write if a later line undoes these changes. A line that is added and later removed is no mistake.
---@param args table
---@param texts table<string, string>
---@param listing Listing
---@return string?
local function advice(args, texts, listing)
  for path in pairs(texts) do
    if path:find("%.sources$") then
      return "apt.repo removes a source in either format; to remove only its line, use files.line or files.file"
    end
  end
  return args.present and listing.outdated and "give a repository the same options in every call" or nil
end

--- Refreshes the index from the sources as they are about to be, so that a repository which is down is never listed.
---@param args table
---@param files SourceFile[]
---@param texts table<string, string>
---@return Change
local function refresh(args, files, texts)
  local all = {}
  for _, file in ipairs(files) do
    all[file.path] = file.text
  end
  local run = command.update(args, apt.OTHER_SOURCES)
  run.stdin = apt.other_sources(merge(all, texts))
  return change.run {
    target = "apt index",
    run = run,
    verify = manager.verify_refresh,
    stale = { facts.apt.index, facts.apt.upgrades, table.unpack(manager.indexed) },
  }
end

--- A stanza is never adopted, since it may have other sources.
---@param args table
---@param seen table
---@return Resource[]?
local function owns(args, seen)
  if not args.present then
    return nil
  end
  local wanted = assert(one_line.parse(args.src))
  local listing = survey(sources.files(seen), wanted)
  local listed = listing.paths or {}
  local path = (listed[args.path] or not listing.is_listed) and args.path or next(listed)
  local line = {
    kind = "apt.source",
    id = wanted.identity,
    label = "the source " .. wanted.identity,
    exists = listing.is_listed,
    implied = not path,
    args = { digest = hash.sha256(wanted.identity) },
    found = path and { path = path },
  }
  return resources.parts(seen.own, { line })
end

return operation {
  summary = "Keep a source in apt's lists, or out of them.",
  details = "The same source counts in any `.list` or `.sources` file. A line whose options or login differ is "
    .. "replaced where it stands, and other lines for that suite follow its `signed-by` and `trusted`. A change "
    .. "after which apt could not read its sources is refused.",
  example = [[apt.repo { src = "deb https://deb.debian.org/debian bookworm-backports main", filename = "backports" }]],
  subject = "src",
  args = merge(command.update_args, {
    src = { "string", required = true, doc = "The line, as in `deb [options] URL suite components`." },
    present = {
      "boolean",
      default = true,
      doc = "false removes it from every file. A stanza keeps its other sources, or is disabled if it has none.",
    },
    filename = { "string", doc = "Add it to `sources.list.d/FILENAME.list` in place of `sources.list`." },
    mode = { "string", doc = 'For the files that it writes, in octal. A new one has "644", unless it holds a secret.' },
    protect_secrets = paths.protect_secrets,
    literal = {
      "boolean",
      default = false,
      doc = "Only a line with the very same words counts, in a `.list` file. One that is commented out is enabled.",
    },
    update = {
      "boolean",
      default = false,
      doc = "Refresh the index if the sources change. They stay as they are if that fails.",
    },
    lock_timeout = packages.lock_timeout,
  }),
  prepare = function(args)
    source.check_one_line(args)
    source.check_file_name("filename", args.filename or "unused")
    if not one_line.parse(args.src) then
      refuse(("`src` must read as in `deb [options] URL suite components` or `deb URL ./`, not %q"):format(args.src))
    end
    if args.mode and not args.mode:find("^0?[0-7][0-7][0-7]$") then
      refuse(('`mode` must be in octal, such as "644", not %q'):format(args.mode))
    end
    args.path = args.filename and ("%s/%s.list"):format(sources.FOLDER, (args.filename:gsub("%.list$", "")))
      or sources.MAIN
  end,
  observe = function(args, seen)
    local observed = sources.observe(seen)
    observed.own = fs.lookup(args.path, { follow = true })
    if seen.linked and args.present then
      local files, wanted = sources.files(seen), assert(one_line.parse(args.src))
      local texts, listing = revise(args, files, wanted)
      observed.verdict = (next(texts) or listing.is_disputed) and sources.verdict(files, texts, { wanted.uri })
    end
    return observed
  end,
  owns = owns,
  plan = function(args, seen)
    local files, wanted = sources.files(seen), assert(one_line.parse(args.src))
    local texts, listing = revise(args, files, wanted)
    sources.check(seen.verdict, files, { wanted.uri })
    local changes = source_list.changes(files, texts, seen.own, advice(args, texts, listing), args)
    if args.update and changes[1] then
      table.insert(changes, 1, refresh(args, files, texts))
    end
    return changes, args.present and "it is listed" or "it is not listed"
  end,
}
