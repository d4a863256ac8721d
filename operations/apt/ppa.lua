local deb822 = require "operations.apt._deb822"
local one_line = require "deploy.packages.apt_one_line"
local openpgp = require "deploy.packages.openpgp"
local sources = require "deploy.packages.apt_sources"

local API = "https://api.launchpad.net/devel/~%s/+archive/ubuntu/%s"
local KEYSERVER = "hkps://keyserver.ubuntu.com"
-- The first is today's. Hosts that were set up earlier have the others.
local SERVERS = {
  "https://ppa.launchpadcontent.net",
  "http://ppa.launchpadcontent.net",
  "http://ppa.launchpad.net",
  "https://ppa.launchpad.net",
}
local NAME = "([a-z0-9][a-z0-9+.-]*)"

--- Systems made from Ubuntu, such as Mint, name its release beside their own.
---@param args table
---@param release table<string, string>
---@return string?
local function codename_of(args, release)
  return args.codename or release.UBUNTU_CODENAME or release.ID == "ubuntu" and release.VERSION_CODENAME or nil
end

--- Where files other than this operation's have the PPA, as add-apt-repository leaves it.
---@param args table
---@param seen table
---@param kind "deb"|"deb-src"
---@return { path: string, line: string }[]
local function other_entries(args, seen, kind)
  local entries = {}
  for _, file in ipairs(sources.files(seen)) do
    for _, server in ipairs(file.path ~= args.path and SERVERS or {}) do
      local line = ("%s %s%s %s main"):format(kind, server, args.folder, codename_of(args, seen.release))
      local wanted, is_deb822 = assert(one_line.parse(line)), file.path:find("%.sources$")
      if is_deb822 and deb822.without(file.text, wanted) ~= file.text then
        entries[#entries + 1] = { path = file.path, line = line }
      end
      for text in (is_deb822 and "" or file.text):gmatch("[^\r\n]+") do
        local other = one_line.parse(text)
        if other and other.type == kind and other.uri == wanted.uri and other.suite == wanted.suite then
          entries[#entries + 1] = { path = file.path, line = text }
        end
      end
    end
  end
  return entries
end

--- The file in which someone else has added it, unless this operation has too.
---@param args table
---@param seen table
---@return string?
local function listed_elsewhere(args, seen)
  local entry = not seen.own.type and other_entries(args, seen, "deb")[1]
  return entry and entry.path or nil
end

---@param args table
---@param answer string
---@return string
local function fingerprint_in(args, answer)
  local is_json, archive = pcall(json.decode, answer)
  local fingerprint = is_json and type(archive) == "table" and archive.signing_key_fingerprint
  return type(fingerprint) == "string" and #fingerprint >= 40 and fingerprint
    or refuse(("Launchpad names no signing key for %s; it may have no packages yet"):format(args.src))
end

---@param args table
---@param seen table
---@return Step[]
local function removal(args, seen)
  local steps = { step("apt.sources_file", { filename = args.filename, present = false }) }
  for _, kind in ipairs { "deb", "deb-src" } do
    for _, entry in ipairs(other_entries(args, seen, kind)) do
      steps[#steps + 1] = step("apt.repo", { src = entry.line, present = false })
    end
  end
  steps[#steps + 1] = step("apt.key", { dest = args.keyring, present = false })
  return steps
end

return operation {
  summary = "Keep a Personal Package Archive of Launchpad among apt's sources, with a key that only it may use.",
  details = "It writes `ppa_OWNER_NAME.sources` and a keyring of that name, and needs neither add-apt-repository nor "
    .. "gpg. The host asks Launchpad for the key's fingerprint in every run, unless `keyid` is given. A PPA that has "
    .. "nothing for the release is refused, and one that another file lists is left as it is. The index is not "
    .. "refreshed. For a private PPA or a mirror, use `apt.sources_file`.",
  example = [[apt.ppa { src = "ppa:deadsnakes/ppa" }]],
  subject = "src",
  args = {
    src = { "string", required = true, doc = "As `ppa:OWNER/NAME`. Without a name, it is `ppa`." },
    codename = { "string", doc = "The release of Ubuntu, such as `noble`. By default the host's, if it has one." },
    keyid = { "list", doc = "The fingerprint that its key must have." },
    present = { "boolean", default = true, doc = "false removes it from every file. Its packages stay installed." },
  },
  prepare = function(args)
    local found = regex.match(("^ppa:%s(?:(?:/ubuntu)?/%s)?$"):format(NAME, NAME), args.src)
      or refuse(("`src` must read as in `ppa:OWNER/NAME`, in small letters, not %q"):format(args.src))
    if args.codename and not args.codename:find("^%l+$") then
      refuse(("`codename` must be a release of Ubuntu, such as `noble`, not %q"):format(args.codename))
    end
    local owner, name = found[1], found[2] or "ppa"
    args.keyid, args.api, args.folder =
      openpgp.ids(args.keyid), API:format(owner, name), ("/%s/%s/ubuntu"):format(owner, name)
    -- apt passes over a file with a plus sign in its name.
    args.filename = ("ppa_%s_%s"):format(owner, name):gsub("%+", "_P")
    args.path = ("%s/%s.sources"):format(sources.FOLDER, args.filename)
    args.keyring, args.uri = ("/etc/apt/keyrings/%s.gpg"):format(args.filename), SERVERS[1] .. args.folder
  end,
  observe = function(args, seen)
    local observed = sources.observe(seen)
    observed.release = facts.server.os_release()
    observed.own = fs.lookup(args.path, { follow = true, detail = "content" })
    local codename = seen.linked and codename_of(args, seen.release)
    if not (args.present and codename) or listed_elsewhere(args, seen) then
      return observed
    end
    observed.archive = not args.keyid and facts.server.fetched(args.api)
    -- A source without a release, or with two keys, would make every `apt update` fail.
    if not (seen.own.content or ""):find("\nSuites: " .. codename .. "\n", 1, true) then
      local line = ("deb [signed-by=%s] %s %s main\n"):format(args.keyring, args.uri, codename)
      observed.index = facts.server.fetched(("%s/dists/%s/Release"):format(args.uri, codename))
      observed.verdict = sources.verdict(sources.files(seen), { [args.path .. ".list"] = line }, { args.uri })
    end
    return observed
  end,
  owns = "steps",
  steps = function(args, seen)
    local codename = codename_of(args, seen.release)
    if not codename then
      local system = seen.release.PRETTY_NAME or "another system"
      refuse(
        ("a PPA is built for Ubuntu, and this is %s; give the `codename` of a release that suits it"):format(system)
      )
    elseif not args.present then
      return removal(args, seen)
    end
    local elsewhere = listed_elsewhere(args, seen)
    if elsewhere and args.keyid then
      refuse(
        ("%s has %s with a key of its own, which `keyid` cannot bind; remove it there"):format(elsewhere, args.src)
      )
    elseif elsewhere then
      return nil, "it is listed in " .. elsewhere
    end
    sources.check(seen.verdict, sources.files(seen), { args.uri })
    local keyid = args.keyid or fingerprint_in(args, seen.archive)
    local source = { filename = args.filename, uris = args.uri, suites = codename, components = "main" }
    return {
      step("apt.key", { keyserver = KEYSERVER, keyid = keyid, dest = args.keyring }),
      step("apt.sources_file", merge(source, { signed_by = args.keyring })),
    }
  end,
}
