local FOLDER = "/etc/alternatives/"
local NEW_PRIORITY, HIGHEST_PRIORITY = 50, 2147483647

---@param ... string|number
---@return Command
local function tool(...)
  local command = sh([[PATH=$PATH:/usr/sbin:/sbin; exec update-alternatives "$@"]], ...)
  command.label = "update-alternatives " .. table.concat({ ... }, " ")
  return command
end

--- The tools forget what the path had if it is not given again.
---@param args table
---@param group table
---@return Command
local function register(args, group)
  local choice = group.choices[args.path]
  local words = { "--install", group.link, args.alternative, args.path, choice.priority }
  for _, follower in ipairs(choice.followers) do
    table.move({ "--slave", follower.link, follower.name, follower.path }, 1, 4, #words + 1, words)
  end
  for _, option in ipairs { "family", "initscript" } do
    table.move({ "--" .. option, choice[option] }, 1, choice[option] and 2 or 0, #words + 1, words)
  end
  return tool(table.unpack(words))
end

--- The path that a group takes by itself, of those that exist; the tool picks among equals.
---@param group table
---@param programs table<string, Node>
---@return string|Unknown|false
local function best(group, programs)
  local found, highest = {}, math.mininteger
  for path, choice in pairs(group.choices) do
    if programs[path].type and choice.priority >= highest then
      found, highest = choice.priority > highest and {} or found, choice.priority
      found[path] = true
    end
  end
  local first = next(found)
  return found[group.current] and group.current or first and next(found, first) and unknown() or first or false
end

--- What is shown of a group.
---@param args table
---@param group table|false
---@return table
local function shown(args, group)
  local choice = group and group.choices[args.path]
  local mode = group and (group.auto and "auto" or "manual")
  return group and { current = group.current, mode = mode, priority = choice and choice.priority } or {}
end

--- Adds to a change what it shows and what it leaves.
---@param fields Change
---@param args table
---@param seen table
---@param new table|false
---@return Change
local function foreseen(fields, args, seen, new)
  local old, own = seen.group, FOLDER .. args.alternative
  fields.target, fields.before, fields.after =
    "the alternative " .. args.alternative, shown(args, old), shown(args, new)
  for key, value in pairs(fields.before) do
    if value == fields.after[key] then
      fields.before[key], fields.after[key] = nil, nil
    end
  end
  fields.before, fields.after = next(fields.before) and fields.before, next(fields.after) and fields.after
  fields.expect, fields.stale = { group = new }, {}
  if not new then
    fields.leaves = { fs.remove { path = own }, seen.link.type == "link" and fs.remove { path = old.link } or nil }
  elseif type(new.current) == "string" then
    fields.leaves = { fs.link { path = own, target = new.current }, fs.link { path = new.link, target = own } }
  else
    fields.stale = { fs.lookup(own), fs.lookup(new.link) }
  end
  for _, choice in pairs(old and old.choices or {}) do
    for _, follower in ipairs(choice.followers) do
      table.move(
        { fs.lookup(follower.link), fs.lookup(FOLDER .. follower.name) },
        1,
        2,
        #fields.stale + 1,
        fields.stale
      )
    end
  end
  return fields
end

---@param args table
---@param seen table
local function check(args, seen)
  local group, link = seen.group, seen.link
  if not seen.programs[args.path].type then
    missing(args.path .. " does not exist")
  elseif not link then
    missing(("there is no alternative %s; give `link` to make it"):format(args.alternative))
  elseif group and args.link and seen.given_link.path ~= link.path then
    refuse(("the link of %s is %s, which packages rely on; leave `link` out"):format(args.alternative, group.link))
  elseif link.missing_parents and link.missing_parents[1] then
    missing(link.missing_parents[1] .. " does not exist")
  elseif link.type and (link.type ~= "link" or not group and link.target ~= FOLDER .. args.alternative) then
    refuse(("%s is a %s that is no part of %s; remove it first"):format(link.path, link.type, args.alternative))
  end
end

---@param args table
---@param seen table
---@return Change?
local function ensure(args, seen)
  check(args, seen)
  local old = seen.group or { link = args.link, current = false, auto = true, choices = {} }
  local new, was = merge(old), old.choices[args.path]
  local choice = new.choices[args.path] or { followers = json.list {} }
  new.choices[args.path], choice.priority = choice, args.priority or choice.priority or NEW_PRIORITY
  local is_broken = not old.current or seen.link.target ~= FOLDER .. args.alternative
  local must_register = is_broken or not was or was.priority ~= choice.priority
  local selects = args.selected and (args.pin or old.current ~= args.path)
  if selects or args.auto then
    new.auto = args.auto
  elseif not must_register then
    return nil
  else
    -- To both tools, a link that was pointed elsewhere by hand is a choice made.
    new.auto = not old.current or old.auto and old.choices[old.current] ~= nil
  end
  new.current = selects and args.path or not new.auto and old.current or best(new, seen.programs)
  if not must_register and new.auto == old.auto and new.current == old.current then
    return nil
  end
  local run = { must_register and register(args, new) or nil }
  -- Red Hat's tool does not choose anew for a changed priority.
  run[#run + 1] = new.auto and tool("--auto", args.alternative)
    or new.choices[new.current] and tool("--set", args.alternative, new.current)
    or nil
  local fields = { run = run, reason = seen.group and is_broken and "its links are broken" }
  return (was and change.update or change.create)(foreseen(fields, args, seen, new))
end

---@param args table
---@param seen table
---@return Change
local function remove(args, seen)
  local new = merge(seen.group)
  new.choices[args.path] = nil
  new.auto = new.auto or new.current == args.path
  new.current = not new.auto and new.current or best(new, seen.programs)
  local fields = { run = tool("--remove", args.alternative, args.path) }
  return change.delete(foreseen(fields, args, seen, next(new.choices) and new or false))
end

return operation {
  summary = "Keep a program among the choices of `update-alternatives`, and selected; or out of them.",
  details = "It works with Debian's tool and with Red Hat's. The other choices stay, and so do the further links "
    .. "that follow this one, such as a manual page's.",
  example = [[server.alternative { alternative = "editor", path = "/usr/bin/vim.basic" }]],
  subject = "alternative",
  args = {
    alternative = { "string", required = true, doc = "The group's name." },
    path = { "path", required = true, doc = "The program." },
    link = { "path", doc = "Where users find it, such as `/usr/local/bin/editor`. Only a new group needs it." },
    priority = { "integer", doc = "Its rank when the group chooses by itself. A new choice gets 50 by default." },
    selected = {
      "boolean",
      default = function(given)
        return not given.auto
      end,
      doc = "true, the default without `auto`, has the link lead to it, whatever is installed later. "
        .. "false only adds it to the choices.",
    },
    pin = {
      "boolean",
      default = true,
      doc = "false is content with a link that leads to it already, also if the group chooses by itself.",
    },
    auto = { "boolean", default = false, doc = "Have the link lead to the choice with the highest priority." },
    present = { "boolean", default = true, doc = "false removes this choice, and the group with its last." },
  },
  prepare = function(args)
    if not args.alternative:find("^[^%s%c/.-][^%s%c/]*$") then
      refuse(("%q is not an alternative's name, which is one word such as editor"):format(args.alternative))
    elseif not (args.path:find("^/%C*$") and (args.link or "/"):find("^/%C*$")) or args.link == args.path then
      refuse("`path` and `link` must be two different absolute paths")
    elseif args.priority and math.abs(args.priority) > HIGHEST_PRIORITY then
      refuse(("`priority` is at most %d"):format(HIGHEST_PRIORITY))
    elseif args.auto and args.selected then
      refuse("`auto` leaves the choice to the priorities, so it cannot go with `selected = true`")
    end
  end,
  observe = function(args, seen)
    local link, programs = seen.group and seen.group.link or args.link, {}
    for path in pairs(merge(seen.group and seen.group.choices or {}, { [args.path] = true })) do
      programs[path] = fs.lookup(path, { follow = true })
    end
    local observed =
      { group = facts.server.alternative(args.alternative), given_link = args.link and fs.lookup(args.link) }
    if seen.group ~= nil then
      observed.link, observed.programs = link and fs.lookup(link), programs
    end
    return observed
  end,
  owns = function(args, seen)
    local name, group = args.alternative, seen.group or { auto = true, choices = {} }
    local own = { alternative = name, path = args.path }
    return args.present
      and {
        {
          kind = "server.alternative",
          id = name .. " " .. args.path,
          label = ("the choice %s of %s"):format(args.path, name),
          exists = group.choices[args.path] ~= nil,
          args = own,
        },
        args.selected and {
          kind = "server.alternative_selection",
          id = name,
          label = "the selection of " .. name,
          exists = not group.auto,
          args = own,
        } or nil,
      }
  end,
  plan = function(args, seen)
    if args.present then
      return ensure(args, seen)
    end
    return seen.group and seen.group.choices[args.path] and remove(args, seen) or nil, "it is not among the choices"
  end,
}
