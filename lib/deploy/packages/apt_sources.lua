-- apt's files of sources, and apt's own verdict on a change to them.
local source_list = require "deploy.packages.source_list"

local sources = { MAIN = "/etc/apt/sources.list", FOLDER = "/etc/apt/sources.list.d" }

local PLACES = { sources.MAIN, sources.FOLDER }

---@param seen table
---@return table
function sources.observe(seen)
  return source_list.observe(PLACES, seen)
end

---@param seen table
---@return SourceFile[]
function sources.files(seen)
  return source_list.files(PLACES, seen, [[(?-u)^\w[\w.:-]*\.(list|sources)$]])
end

---@param text string
---@return string
local function without_logins(text)
  return (text:gsub("://[^/%s]*@", "://"))
end

--- What apt tells repositories apart by, which is neither the scheme nor the login.
---@param uri string
---@return string
function sources.site(uri)
  return without_logins(uri):match("^[^:]*:/*(.-)/*$") or uri
end

--- The files that name one of the repositories.
---@param files SourceFile[]
---@param uris string[]
---@return table<string, string> texts By path.
function sources.naming(files, uris)
  local texts = {}
  for _, file in ipairs(files) do
    for _, uri in ipairs(uris) do
      texts[file.path] = without_logins(file.text):find(sources.site(uri), 1, true) and file.text or texts[file.path]
    end
  end
  return texts
end

--- The fact for `sources.check`. A fault in a file about other repositories is not this call's, so those are left out.
---@param files SourceFile[]
---@param texts table<string, string> The new texts, by path.
---@param uris string[]
---@return Fact
function sources.verdict(files, texts, uris)
  local all = merge(sources.naming(files, uris), texts)
  for path, text in pairs(all) do
    all[path] = without_logins(text)
  end
  return facts.apt.sources_error(all)
end

--- Refuses what would stop every apt command on the host.
---@param verdict string|false|nil
---@param files SourceFile[]
---@param uris string[]
function sources.check(verdict, files, uris)
  if not verdict then
    return
  end
  local paths = {}
  for path in pairs(verdict:find("Conflicting values", 1, true) and sources.naming(files, uris) or {}) do
    paths[#paths + 1] = path
  end
  local advice = "\nThe repository is in %s too. Give it the same options here, or remove it there on an earlier line"
  refuse(
    "apt could not read its sources with this one:\n"
      .. verdict
      .. (paths[1] and advice:format(table.concat(paths, ", ")) or "")
  )
end

return sources
