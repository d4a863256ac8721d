-- A small file that an operation needs whole, from a URL or a path on the host.
local fetch = require "deploy.packages.fetch"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"

local source = { is_url = fetch.is_url }

---@param src string
---@return Fact
function source.fact(src)
  return fetch.is_url(src) and facts.server.fetched(src) or facts.files.content(src)
end

---@param src string
---@param value string|false What was seen of its fact.
---@return string
function source.text(src, value)
  return value or missing(src .. " does not exist on the host")
end

--- Refuses a name that would leave its folder, or that the manager would pass over.
---@param argument string
---@param name string
function source.check_file_name(argument, name)
  if not name:find("^[%w_][%w_.-]*$") then
    refuse(("`%s` may hold only letters, digits, `_`, `.` and `-`, not %q"):format(argument, name))
  end
end

--- Refuses a value that would add a line to a configuration file.
---@param args table
function source.check_one_line(args)
  for name, value in pairs(args) do
    for _, item in pairs(type(value) == "table" and value or { value }) do
      if type(item) == "string" and item:find("[\r\n]") then
        refuse(("`%s` cannot hold a line break"):format(name))
      end
    end
  end
end

local put = operation {
  observe = function(args, seen)
    return paths.observe(args.path, args, seen, "sha256")
  end,
  owns = function(args, seen)
    local list = resources.path(seen.at.target, { type = "file", sha256 = fs.content(args.content).sha256 })
    local file = list[#list]
    if args.is_keyring then
      file.kind, file.args = "apt.keyring", { path = file.args.path, named = args.path, sha256 = file.args.sha256 }
    end
    return list
  end,
  plan = function(args, seen)
    local content, old = fs.content(args.content), seen.at.target
    local made = paths.file(args.path, seen.at, content, args, seen)
    if made and old.type and old.sha256 ~= content.sha256 then
      made.if_undone = args.advice
    end
    return made
  end,
}

--- The step that makes a file hold `content`, or with false removes it. All may read it, unless it has a secret.
---@param path string
---@param content string|false|nil
---@param advice string? Refuses a script in which a later line gives the file another content.
---@param is_keyring boolean? An `owned` block leaves it for as long as one of apt's sources names it.
---@param mode any In place of that rule.
---@return Step
function source.file(path, content, advice, is_keyring, mode)
  local access = not mode and content and fs.content(content).private and { user = 0 } or { mode = mode or "644" }
  return content
      and step(put, merge(access, { path = path, content = content, advice = advice, is_keyring = is_keyring }))
    or step("files.file", { path = path, present = false })
end

return source
