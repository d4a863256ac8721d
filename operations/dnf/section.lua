local edit = require "deploy.files.edit"
local owner = require "deploy.files.owner"
local paths = require "deploy.files.paths"

--- A section's settings, and the file's other lines.
---@param text string
---@param name string
---@return table<string, string>? settings
---@return Lines others
local function take(text, name)
  local lines, settings, is_inside, key = edit.split(text), nil, false, nil
  edit.remove_all(lines, function(line)
    local heading = line:match("^%[(.-)%]")
    if heading then
      is_inside, key = heading == name, nil
      settings = settings or is_inside and {} or nil
    elseif not is_inside or line:find("^%s*[#;]") then
      return false
    elseif settings and key and line:find("^%s+%S") then
      settings[key] = settings[key] .. "\n" .. line:match("^%s*(.-)%s*$")
    elseif settings and line:find("^[^=:%s][^=:]*[=:]") then
      local written, value = line:match("^(.-)%s*[=:]%s*(.-)%s*$")
      key = written:lower()
      settings[key] = value
    end
    return is_inside
  end)
  return settings, lines
end

---@param settings table<string, string>
---@return string[]
local function lines_of(settings)
  local lines = {}
  for key, value in pairs(settings) do
    for line in ("%s = %s"):format(key, (value:gsub("\n", "\n\t"))):gmatch("[^\n]+") do
      lines[#lines + 1] = line
    end
  end
  return lines
end

---@param text string
---@param args table
---@return string
local function revised(text, args)
  local found, lines = take(text, args.section)
  local wanted = lines_of(args.settings)
  if not args.present then
    return edit.join(lines)
  elseif found and table.concat(lines_of(found), "\n") == table.concat(wanted, "\n") then
    return text
  end
  table.insert(wanted, 1, ("[%s]"):format(args.section))
  wanted[#wanted + 1] = ""
  for _, line in ipairs(wanted) do
    edit.insert(lines, #lines + 1, line)
  end
  return edit.join(lines)
end

return operation {
  summary = "Keep a repository as a section of a `.repo` file that may hold others.",
  details = "A section whose settings differ is written anew, at the end. A file that is left empty is removed.",
  example = [[dnf.section {
  path = "/etc/yum.repos.d/acme.repo", section = "acme-tools", settings = { baseurl = "https://example.org/el9" },
}]],
  subject = "section",
  args = merge(owner.args, {
    path = { "path", required = true, doc = "The file." },
    section = { "string", required = true, doc = "The repository's id." },
    settings = { "table", doc = "All its settings. A list is written with an item on each line." },
    protect_secrets = paths.protect_secrets,
    present = { "boolean", default = true, doc = "false removes the section." },
  }),
  prepare = function(args)
    if not args.section:find("^[%w_.:-]+$") then
      refuse(("`section` may hold only letters, digits and `_.:-`, not %q"):format(args.section))
    end
    local settings = {}
    for key, value in pairs(args.settings or {}) do
      local _ = tostring(key):find("^%l[%l%d_]*$") or refuse(("%q is no setting's name"):format(key))
      local text = type(value) == "table" and table.concat(value, "\n") or value == true and "1" or value or "0"
      settings[key] = (secret.is(text) and secret.reveal(text) or tostring(text))
        :gsub("%s*[\r\n]%s*", "\n")
        :match("^%s*(.-)%s*$")
    end
    args.settings = settings
  end,
  observe = function(args, seen)
    return edit.observe(args.path, args, seen)
  end,
  plan = function(args, seen)
    local old = seen.at.target.content or ""
    local new = revised(old, args)
    if new ~= old and not new:find("%S") then
      return change.delete { target = args.path, run = fs.remove { path = args.path } }
    end
    return edit.plan(args.path, args, seen, function()
      return new
    end)
  end,
}
