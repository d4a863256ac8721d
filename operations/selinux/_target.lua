-- The regular expression of a file context rule.
local target = {}

--- The text with which every matching path starts, and the rest of the expression.
---@param expression string
---@return string
---@return string
function target.split(expression)
  local prefix, rest = "", expression
  while true do
    local spelled = rest:match("^\\%p") or rest:match("^[^\\.^$?*+|[({]")
    if not spelled or rest:find("^[?*{]", #spelled + 1) then
      return prefix, rest
    end
    prefix, rest = prefix .. spelled:sub(-1), rest:sub(#spelled + 1)
  end
end

--- The folder, if the expression matches all that is below one.
---@param expression string
---@return string?
local function whole_folder(expression)
  local prefix, rest = target.split(expression)
  return rest == "(/.*)?" and prefix or rest == ".*" and prefix:match("^(.*)/$") or nil
end

--- The deepest folder that holds all matching files.
---@param expression string
---@return string
function target.folder(expression)
  local folder = whole_folder(expression) or target.split(expression):match("^(.*)/")
  return folder ~= "" and folder or "/"
end

--- SELinux matches a whole path, byte by byte.
---@param expression string
---@param path string
---@return boolean
function target.matches(expression, path)
  return regex.test("(?s-u)^(?:" .. expression .. ")$", path)
end

--- Whether `rule` would never count if `wider` came after it.
---@param wider { target: string, file_type: string }
---@param rule { target: string, file_type: string }
---@return boolean
function target.hides(wider, rule)
  local folder, prefix, rest = whole_folder(wider.target), target.split(rule.target)
  if not folder or wider.file_type ~= "all" and wider.file_type ~= rule.file_type then
    return false
  elseif wider.target == rule.target then
    return wider.file_type ~= rule.file_type
  end
  return prefix:sub(1, #folder + 1) == folder .. "/" or rest == "" and target.matches(wider.target, prefix)
end

---@param expression string
function target.check(expression)
  if not expression:find("^/") or expression:find("[%s%c\128-\255]") then
    refuse([[`target` must start with "/" and be ASCII without spaces; write a space as \x20, and so any other byte]])
  elseif not pcall(target.matches, expression, "") or not pcall(regex.test, expression, "") then
    refuse(('`target` must be a regular expression such as "/srv/site(/.*)?", and %q is none'):format(expression))
  elseif expression:gsub("\\.", ""):gsub("%b[]", ""):gsub("%b()", ""):find("|") then
    refuse("`target` has a | outside parentheses; give each path a call of its own")
  elseif expression:find("[^/]/$") or expression:find("//") or expression:find("/%(/%.%*%)%?$") then
    refuse("`target` would match no path, as none ends in a slash or has two together")
  elseif expression:find("/%*$") then
    refuse('`target` is a regular expression, not a glob; for a folder and all in it, write "/srv/site(/.*)?"')
  end
end

return target
