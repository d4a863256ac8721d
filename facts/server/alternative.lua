-- Both tools keep a group in a file of the same form. Red Hat's prints no links, so the file is read.
local READ = [[PATH=$PATH:/usr/sbin:/sbin
command -v update-alternatives >/dev/null || exit 3
echo "$(readlink "/etc/alternatives/$1")"
for folder in /var/lib/dpkg/alternatives /etc/alternatives-admindir /var/lib/alternatives; do
  [ ! -e "$folder" ] || ls "$folder" >/dev/null || exit
  [ ! -e "$folder/$1" ] || exec cat "$folder/$1"
done]]

--- One path of a group, from the lines that follow it.
---@param next_line fun(): string
---@param links { name: string, link: string }[] The group's followers.
---@return table?
local function read_choice(next_line, links)
  local line, followers = next_line(), json.list {}
  local family = line:match("^@(.-)@")
  local priority, initscript = line:gsub("^@.-@", ""):match("^(%-?%d+) ?(.*)$")
  for _, follower in ipairs(links) do
    local path = next_line()
    followers[#followers + 1] = path ~= "" and merge(follower, { path = path }) or nil
  end
  initscript = initscript ~= "" and initscript or nil
  return priority and { priority = tonumber(priority), followers = followers, family = family, initscript = initscript }
end

return fact {
  summary = "A group of `update-alternatives`: its `link`, the `current` path, `auto` and `choices`; or false.",
  details = "`auto` tells whether the group is set to follow the highest priority. `choices` has, by path, each "
    .. "`priority` and a list of `followers` with `name`, `link` and `path`.",
  example = [[host:get(facts.server.alternative("editor")).current]],
  args = { { "string", name = "alternative", required = true, doc = "The group's name." } },
  paths = function(name)
    return { "/etc/alternatives/" .. name }
  end,
  success_codes = { 0, 3 },
  command = function(name)
    return sh(READ, name)
  end,
  parse = function(out, name)
    if out.exit_code == 3 then
      missing("update-alternatives is not installed")
    end
    local lines = out.stdout:gmatch("([^\n]*)\n")
    local function next_line()
      return lines() or ""
    end
    local function next_entry()
      return next_line():match(".+")
    end
    local current, mode, link, links, choices = next_entry(), lines(), next_line(), {}, {}
    if not mode then
      return false
    end
    local is_whole = (mode == "auto" or mode == "manual") and link:find("^/")
    for follower in next_entry do
      links[#links + 1] = { name = follower, link = next_line() }
    end
    for path in next_entry do
      choices[path] = read_choice(next_line, links)
      is_whole = is_whole and choices[path]
    end
    if not is_whole then
      refuse(("the file that update-alternatives keeps for %s is damaged; mend or remove it"):format(name))
    end
    return { link = link, current = current or false, auto = mode == "auto", choices = choices }
  end,
}
