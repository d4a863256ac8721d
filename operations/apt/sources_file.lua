local openpgp = require "deploy.packages.openpgp"
local source = require "deploy.packages.source"
local sources = require "deploy.packages.apt_sources"

local FIELDS = { "Types", "URIs", "Suites", "Components", "Architectures" }
local ADVICE = "give each source its own `filename`, and do not remove it with apt.repo, which reads both formats"

--- An item of a list may hold several.
---@param list any[]
---@return string[]
local function words_in(list)
  return regex.split([[\s+]], table.concat(list, " "):match("^%s*(.-)%s*$"))
end

--- Those that `order` names come first.
---@param fields string[] Each with its value.
---@param order string[]
---@return string[]
local function ordered(fields, order)
  local sorted, rest = {}, { table.unpack(fields) }
  for _, name in ipairs(order) do
    for position, field in ipairs(rest) do
      if field:match("^[^:]*") == name then
        sorted[#sorted + 1] = table.remove(rest, position)
        break
      end
    end
  end
  return table.move(rest, 1, #rest, #sorted + 1, sorted)
end

---@param args table
---@param signed_by string?
---@return string
local function stanza(args, signed_by)
  local lines = {}
  for _, field in ipairs(FIELDS) do
    local words = table.concat(args[field:lower()] or {}, " ")
    lines[#lines + 1] = words ~= "" and field .. ": " .. words or nil
  end
  for field, value in pairs(args.options or {}) do
    lines[#lines + 1] = ("%s: %s"):format(field, value == true and "yes" or value or "no")
  end
  if signed_by and signed_by:find("\n") then
    lines[#lines + 1] = "Signed-By:"
    for line in (signed_by:match("^%s*(.-)%s*$") .. "\n"):gmatch("[ \t]*(.-)%s-\n") do
      lines[#lines] = lines[#lines] .. "\n" .. (" "):rep(args.indent) .. (line == "" and "." or line)
    end
  elseif signed_by then
    lines[#lines + 1] = "Signed-By: " .. signed_by
  end
  return table.concat(ordered(lines, args.order or {}), "\n") .. "\n"
end

--- A file that apt cannot parse would stop every apt command on the host.
---@param args table
local function check_source(args)
  if #(args.uris or {}) == 0 or #(args.suites or {}) == 0 then
    refuse("apt.sources_file needs `uris` and `suites`")
  end
  for field, pattern in pairs { types = "^deb(-src)?$", uris = [[^\w[\w+-]*:.]] } do
    for word in table.concat(args[field], " "):gmatch("%S+") do
      local _ = regex.test(pattern, word) or refuse(("`%s` cannot hold %q"):format(field, word))
    end
  end
  for suite in table.concat(args.suites, " "):gmatch("%S+") do
    if (suite:sub(-1) == "/") ~= (#(args.components or {}) == 0) then
      refuse("a suite needs `components`, unless it ends in `/`, when it takes none")
    end
  end
  for field in pairs(args.options or {}) do
    local _ = tostring(field):find("^%a[%w-]*$") or refuse(("%q is no field name for `options`"):format(field))
  end
end

--- Whether apt must be asked: the file is to change, or another one has a suite of it with another key.
---@param args table
---@param files SourceFile[]
---@return boolean
local function needs_verdict(args, files)
  local naming = sources.naming(files, args.uris)
  local is_written = naming[args.path] == args.content
  naming[args.path] = nil
  for _, text in pairs(is_written and naming or {}) do
    for _, suite in ipairs(args.suites) do
      local has_suite = (text:gsub("#[^\n]*", ""):gsub("%s", " ") .. " "):find(" " .. suite .. " ", 1, true)
      is_written = is_written and not (has_suite and args.key and not text:find(args.key, 1, true))
    end
  end
  return not is_written
end

-- It comes before the key's step, so that a refusal changes nothing.
local ask_apt = operation {
  observe = function(args, seen)
    local observed, files = sources.observe(seen), seen.linked and sources.files(seen)
    observed.verdict = files
      and needs_verdict(args, files)
      and sources.verdict(files, { [args.path] = args.content }, args.uris)
    return observed
  end,
  plan = function(args, seen)
    sources.check(seen.verdict, sources.files(seen), args.uris)
    return nil, "apt can read it"
  end,
}

return operation {
  summary = "Keep a source in the deb822 format, as `/etc/apt/sources.list.d/FILENAME.sources`.",
  details = "A source with which apt could not read its sources, such as one that another file has with another "
    .. "key, is refused. The index is not refreshed; the next update runs whatever its `cache_time`.",
  example = [[apt.sources_file {
  filename = "docker", uris = "https://download.docker.com/linux/debian", suites = "bookworm", components = "stable",
  signed_by = "https://download.docker.com/linux/debian/gpg",
}]],
  subject = "filename",
  args = {
    filename = { "string", required = true, doc = "The file's name, without `.sources`." },
    types = { "list", default = "deb", doc = "`deb`, `deb-src` or both." },
    uris = { "list", doc = "The repository's addresses." },
    suites = { "list", doc = "Such as `bookworm`, or `./` for a flat repository." },
    components = { "list", doc = "Such as `main`." },
    architectures = { "list", doc = "Fetch only these." },
    signed_by = {
      "string",
      doc = "A keyring's path, a fingerprint, an armored key, or a URL to keep as `/etc/apt/keyrings/FILENAME.gpg`.",
    },
    options = { "table", doc = "Further fields, such as `{ Enabled = false }`." },
    order = { "list", doc = "The fields to write first, by name, as when another tool writes the file too." },
    indent = { "integer", default = 1, doc = "The spaces before each line of an armored key." },
    verbatim_key = {
      "boolean",
      default = false,
      doc = "Keep the key from a URL as it comes, in `FILENAME.asc` if it is armored. A removal takes both files.",
    },
    mode = { "mode", doc = 'By default "644", unless it holds a secret.' },
    present = { "boolean", default = true, doc = "false removes the file, and the key if `signed_by` is a URL." },
  },
  prepare = function(args)
    args.filename = args.filename:gsub("%.sources$", "")
    source.check_file_name("filename", args.filename)
    local is_inline = args.signed_by and args.signed_by:find("^%s*%-+BEGIN PGP PUBLIC KEY BLOCK")
    source.check_one_line(merge(args, { signed_by = is_inline and "" or nil }))
    if args.indent < 1 then
      refuse("`indent` must be 1 or more")
    elseif args.present then
      check_source(args)
    end
  end,
  observe = function(args)
    local is_fetched = args.verbatim_key and args.present and source.is_url(args.signed_by or "")
    return { key = is_fetched and source.fact(args.signed_by) }
  end,
  owns = "steps",
  steps = function(args, seen)
    local stem = "/etc/apt/keyrings/" .. args.filename
    local is_armored = (seen.key or ""):find("-----BEGIN PGP", 1, true)
    local keyring = source.is_url(args.signed_by or "") and stem .. (is_armored and ".asc" or ".gpg")
    local content = args.present and stanza(args, keyring or args.signed_by)
    local path = ("%s/%s.sources"):format(sources.FOLDER, args.filename)
    local steps = { source.file(path, content, ADVICE, false, args.mode) }
    if args.verbatim_key and not args.present then
      steps[2], steps[3] = source.file(stem .. ".asc", false), source.file(stem .. ".gpg", false)
    elseif keyring and seen.key then
      openpgp.expect(args.signed_by, seen.key)
      table.insert(steps, 1, source.file(keyring, seen.key, ADVICE, true))
    elseif keyring then
      local key = step("apt.key", { src = args.signed_by, dest = keyring, present = args.present })
      table.insert(steps, args.present and 1 or 2, key)
    end
    if content then
      local uris, suites = words_in(args.uris), words_in(args.suites)
      local key = keyring or args.signed_by
      table.insert(steps, 1, step(ask_apt, { path = path, content = content, uris = uris, suites = suites, key = key }))
    end
    return steps
  end,
}
