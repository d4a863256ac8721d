local checksums = require "operations.files._checksums"
local fetch = require "operations.files._fetch"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"
local transfer = require "deploy.http.transfer"

local arguments = paths.args {
  src = { "secret|list", required = true, doc = "The address, or a list of mirrors to try in order." },
  dest = {
    "path",
    required = true,
    doc = "The file on the host, or with / at its end the folder to put it in. A symbolic link is followed.",
  },
  extract = {
    "string",
    doc = "A file in the tar or zip archive at `src`, to keep in its place. A checksum is of that file, but one "
      .. "from a list is of the archive.",
  },
  cache_time = { "seconds", doc = "Without a checksum, download again when the file is this old." },
  force = { "boolean", default = false, doc = "Without a checksum, download on every run." },
  if_newer = {
    "boolean",
    default = false,
    doc = "Without a checksum, ask the server in every plan and run, and download again unless it says 304.",
  },
  headers = {
    "table",
    doc = "Request headers by name, sent to every mirror but to no other server that one redirects to. "
      .. "Values may be secrets.",
  },
  insecure = { "boolean", default = false, doc = "Accept any certificate." },
  proxy = { "secret", doc = "The address of an HTTP proxy." },
  limit_rate = { "string|integer", doc = 'Bytes a second, such as "500k".' },
  temp_dir = { "path", doc = "Where to download to first; by default beside `dest`." },
  extra_curl_args = { "list", doc = "Further words for curl." },
  extra_wget_args = { "list", doc = "Further words for wget." },
  force_backup = false,
  force_backup_dir = false,
}
for algorithm in pairs(checksums.DIGITS) do
  arguments[algorithm .. "sum"] =
    { "secret", doc = "The checksum that the file must have, in hexadecimal, or the address of a list that has it." }
end

---@param args table
---@param seen table
---@param node Node
---@return Change
local function download(args, seen, node)
  paths.check_links(node)
  if not args.create_remote_dir and not node.type and node.missing_parents[1] then
    missing(node.missing_parents[1] .. " does not exist, and `create_remote_dir` is false")
  end
  local ids = owner.ids(args, seen.owner)
  local run = paths.make_room(args.dest, seen.at, "file", args, ids)
  local file = merge({ path = node.path, uid = node.uid, gid = node.gid }, owner.wanted(args, seen.owner, node, false))
  file.mode = file.mode or node.mode or tonumber("666", 8) & ~node.umask
  run[#run + 1] = fetch.command(args, seen.tool, file)
  local expect = {}
  for algorithm, sum in pairs(args.sums) do
    expect[facts.files.checksum(node.path, algorithm)] = sum
  end
  local from = secret.is(args.src) and args.src or transfer.urls(args):match("^[^\n?]*"):gsub("://[^/]*@", "://")
  return {
    target = args.dest,
    after = { from = from, user = ids.user, group = ids.group, mode = ("%03o"):format(file.mode) },
    run = run,
    leaves = fs.write(merge(file, { sha256 = args.sums.sha256 })),
    expect = expect,
    stale = {},
  }
end

--- What the file is called in a folder: as in the archive, or else at the end of the first address.
---@param args table
---@return string
local function file_name(args)
  local named = args.extract
    or not secret.is(args.src) and transfer.urls(args):match("^%a+://[^/\n?#]*(/[^\n?#]*)")
    or ""
  local name = named:match("[^/]*$")
  return not name:find("^%.?%.?$") and name
    or refuse("`dest` ends in /, and `src` shows no file's name; add one to `dest`")
end

--- Whether only the archive has a checksum, so that the host must remember that of the file.
---@param args table
---@return boolean
local function is_extracted(args)
  return next(args.lists) ~= nil and not next(args.checked)
end

--- Why a file with no checksum may not be what `src` gives now. One with no memo is taken to be.
---@param args table
---@param seen table
---@return string?
local function outdated(args, seen)
  local memo = seen.memo
  if args.archive_sums and not (memo and memo.archive == checksums.words(args.archive_sums)) then
    return "it is not known to be from the archive that is listed"
  elseif args.archive_sums and memo.extracted ~= seen.at.target.sha256 then
    return "it has changed since it was extracted"
  elseif not memo then
    return nil
  elseif memo.source ~= args.source then
    return "it came from another address"
  end
  local is_back = memo.replaced and seen.hashed and seen.hashed.sha256 == memo.replaced.sha256
  return is_back and "the file that it replaced is back" or nil
end

return operation {
  summary = "Keep a file that the host downloads with curl or wget.",
  details = "With a checksum, a file that has it is left alone. Without one, the host remembers a digest of the "
    .. "address, and downloads again when that changes; only different bytes are a change. A file that was there "
    .. "before is taken to be from the present address. "
    .. "A list such as SHA256SUMS is downloaded by the host in every plan and run, with `headers` only if it is on a "
    .. "server of `src`. The entry with the name in `src`, or else in `dest`, counts; a signature is not checked. "
    .. "What a server compresses for the way is stored decoded, unless the file's name, type or checksum is that of "
    .. "the compressed form. "
    .. "A failed download or a wrong checksum leaves the file as it was. Headers "
    .. "stay out of process lists, so they need curl or GNU wget 1.",
  example = [[files.download { src = "https://example.org/tool.tar.gz", dest = "/usr/local/bin/tool",
  extract = "tool", mode = "755" }]],
  subject = "dest",
  args = arguments,
  prepare = function(args)
    args.always, args.force = args.force, false
    checksums.prepare(args)
    fetch.check(args)
    if args.dest:sub(-1) == "/" then
      args.dest = args.dest .. file_name(args)
    end
    args.source = fetch.source_digest(args)
  end,
  observe = function(args, seen)
    local observed =
      paths.observe(args.dest, args, seen, (args.checked.sha256 or is_extracted(args)) and "sha256" or nil)
    local path = paths.absolute(args.dest, seen.at and seen.at.target)
    local is_file = seen.at and seen.at.target.type == "file"
    for algorithm in pairs(args.checked) do
      observed[algorithm] = is_file and algorithm ~= "sha256" and facts.files.checksum(seen.at.target.path, algorithm)
    end
    observed.expired = path
      and args.cache_time
      and not next(args.checked)
      and facts.files.older_than(path, args.cache_time)
    observed.memo = seen.at and fs.memo("download " .. seen.at.target.path)
    -- Undo or a guard may have put the older file back, which only its hash tells.
    local memo = is_file and not next(args.checked) and seen.memo
    local may_be_back = memo and memo.replaced and memo.replaced.size == seen.at.target.size
    observed.hashed = (may_be_back or memo and memo.source ~= args.source)
      and fs.lookup(args.dest, { follow = true, detail = "sha256" })
    -- BusyBox has no sha384sum, which is better found in the plan than after the download.
    observed.can_sum = args.sha384sum and facts.files.checksum("/dev/null", "sha384")
    observed.tool = facts.files.downloader()
    local is_asked = args.if_newer and is_file and seen.tool and not (args.always or next(args.checked))
    local since = is_asked and seen.at.target.mtime
    local url = since and not is_unknown(since) and (type(args.src) == "table" and args.src[1] or args.src)
    observed.served = url and facts.files.served(url, seen.tool, checksums.options(args, url), since)
    observed.lists = checksums.observe(args, seen.tool)
    return observed
  end,
  plan = function(args, seen)
    args = checksums.resolve(args, seen)
    local node = seen.at.target
    if node.type and node.type ~= "file" then
      refuse(("%s is a %s; `dest` must name the file itself"):format(args.dest, node.type))
    elseif not node.type then
      return change.create(download(args, seen, node))
    end
    for algorithm, sum in pairs(args.sums) do
      if (seen[algorithm] or node[algorithm]) ~= sum then
        local update = download(args, seen, node)
        update.reason = ("its %s checksum differs"):format(algorithm)
        return change.update(update)
      end
    end
    local changes = { paths.adjust(args.dest, node, owner.wanted(args, seen.owner, node, false), seen) }
    local reason = args.always and "`force` is set"
      or seen.expired and "it is older than `cache_time`"
      or outdated(args, seen)
      or args.if_newer and (seen.served or {}).status_code ~= 304 and "the server's file may be newer"
    if reason and not next(args.checked) then
      local again = download(args, seen, node)
      again.reason = reason
      again.verify = function(after)
        local _ = after.at.target.type == "file" or refuse(args.dest .. " is not a file after the download")
      end
      again.changed_if = function(out)
        return out.stdout:find("changed\n$")
      end
      changes[#changes + 1] = change.run(again)
    end
    return changes
  end,
  results = { stat = paths.results.stat },
  owns = function(args, seen)
    return resources.path(seen.at.target, { type = "file", sha256 = args.sums.sha256 })
  end,
  remember = function(args, seen, before)
    -- A checksum says all that a run needs, so only a download is worth a write.
    if (next(args.checked) or is_extracted(args)) and not before then
      return nil
    end
    local replaced, old = seen.memo and seen.memo.replaced or nil, before and before.hashed
    local now = seen.hashed and seen.hashed.sha256
    if old and old.sha256 ~= now then
      replaced = { size = old.size, sha256 = old.sha256 }
    elseif before and replaced and replaced.sha256 == now then
      replaced = nil
    end
    local archive = is_extracted(args) and checksums.words(checksums.resolve(args, seen).archive_sums) or nil
    return {
      source = args.source,
      replaced = replaced,
      archive = archive,
      extracted = archive and seen.at.target.sha256,
    }
  end,
}
