-- The checksums of a download: given in the call, or listed in a file at an address.
local redirects = require "deploy.http.redirects"
local transfer = require "deploy.http.transfer"

local checksums = {}

checksums.DIGITS = { md5 = 32, sha1 = 40, sha256 = 64, sha384 = 96, sha512 = 128 }

--- Adds `sums` and `lists`, by algorithm, and `checked`: the set of those that the file itself must have.
---@param args table
function checksums.prepare(args)
  args.sums, args.lists, args.checked = {}, {}, {}
  for algorithm, digits in pairs(checksums.DIGITS) do
    local given = args[algorithm .. "sum"]
    local text = given and secret.reveal(given, ("0"):rep(digits))
    if text and transfer.is_address(text) then
      args.lists[algorithm], args.checked[algorithm] = given, not args.extract or nil
    elseif text and (#text ~= digits or text:find("%X")) then
      refuse(("`%ssum` must be %d hexadecimal digits, or the address of a file with them"):format(algorithm, digits))
    elseif text then
      args.sums[algorithm], args.checked[algorithm] = text:lower(), true
    end
  end
end

---@param url string
---@return string
local function origin(url)
  return (url:lower():match("^%a+://[^/?#]*"):gsub("//.*@", "//"))
end

--- How a list is asked for. Headers and credentials go only to a server of `src`, and a request's body to none.
---@param args table
---@param url string|Secret
---@return table
function checksums.options(args, url)
  local is_own = false
  for source in transfer.urls(args):gmatch("[^\n]+") do
    is_own = is_own or origin(source) == origin(secret.reveal(url))
  end
  local chosen = { insecure = args.insecure, proxy = args.proxy, headers = is_own and args.headers or nil }
  for _, tool in ipairs { "curl", "wget" } do
    local name = "extra_" .. tool .. "_args"
    local words = redirects.sort_words(args[name] or {}, tool)
    chosen[name] = table.move(words.private, 1, is_own and #words.private or 0, #words.public + 1, words.public)
  end
  return chosen
end

--- For `observe`. Keep them under `seen.lists`.
---@param args table
---@param tool string|false|nil
---@return table<string, Fact>?
function checksums.observe(args, tool)
  local lists = {}
  for algorithm, url in pairs(tool and args.lists or {}) do
    lists[algorithm] = facts.files.checksum_list(url, tool, checksums.options(args, url))
  end
  return next(lists) and lists or nil
end

--- The paths under which a list may have the download, the likeliest first.
---@param args table
---@return string[]
local function names(args)
  local found = {}
  for url in transfer.urls(args):gmatch("[^\n]+") do
    found[#found + 1] = url:match("^%a+://[^/?#]*([^?#]*)"):gsub("%%(%x%x)", function(digits)
      return string.char(tonumber(digits, 16))
    end)
  end
  found[#found + 1] = not args.extract and "/" .. args.dest:match("[^/]*$") or nil
  return found
end

--- How many names at their ends two paths share. A whole entry beats one that has other folders before those.
---@param listed string
---@param path string
---@return number
local function likeness(listed, path)
  local own, other, shared = regex.split("/+", (listed:gsub("^%./", ""))), regex.split("/+", path), 0
  while shared < #own and own[#own - shared] == other[#other - shared] do
    shared = shared + 1
  end
  return shared == #own and shared + 0.5 or shared
end

---@param args table
---@param algorithm string
---@param entries table[]
---@return string
local function choose(args, algorithm, entries)
  local usable, list = {}, ("the list at `%ssum`"):format(algorithm)
  for _, entry in ipairs(entries) do
    local fits = #entry.sum == checksums.DIGITS[algorithm] and (entry.algorithm or algorithm) == algorithm
    usable[#usable + 1] = fits and entry or nil
  end
  if not usable[1] then
    missing(("%s holds no %s checksum"):format(list, algorithm))
  elseif #usable == 1 and not usable[1].name then
    return usable[1].sum
  end
  for _, path in ipairs(names(args)) do
    local best, sum, is_unclear = 0, nil, false
    for _, entry in ipairs(usable) do
      local score = entry.name and likeness(entry.name, path) or 0
      if score > best then
        best, sum, is_unclear = score, entry.sum, false
      elseif sum and score == best and entry.sum ~= sum then
        is_unclear = true
      end
    end
    if sum then
      return is_unclear and refuse(list .. " has several entries for this file's name; give the checksum itself") or sum
    end
  end
  local name = secret.is(args.src) and "the file at `src`" or names(args)[1]:match("[^/]*$")
  return missing(("%s has no entry for %s, only for others such as %s"):format(list, name, usable[1].name or "none"))
end

--- The arguments with what the lists say: in `sums`, or with `extract` in `archive_sums`.
---@param args table
---@param seen table
---@return table
function checksums.resolve(args, seen)
  local listed = {}
  for algorithm in pairs(args.lists) do
    transfer.need_tool(seen.tool)
    listed[algorithm] = choose(args, algorithm, seen.lists[algorithm])
  end
  return next(listed) and merge(args, { [args.extract and "archive_sums" or "sums"] = listed }) or args
end

--- Checksums as the download's command takes them.
---@param sums table<string, string>?
---@return string
function checksums.words(sums)
  local words = {}
  for algorithm, sum in pairs(sums or {}) do
    words[#words + 1] = algorithm .. ":" .. sum
  end
  return table.concat(words, " ")
end

return checksums
