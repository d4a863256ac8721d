local ports = require "deploy.network.ports"
local selinux = require "deploy.tools.selinux"
local types = require "operations.selinux._types"

local RANGE = "a range"

local find = lists.finder(function(entry)
  return entry.first == entry.last and entry.first or RANGE
end)

--- The entries without those that surely have none of the ports.
---@param entries table[]
---@param args table
---@return table[]
local function near(entries, args)
  return args.first ~= args.last and entries or lists.with(find(entries, args.first), (find(entries, RANGE)))
end

--- The type of the ports, or nil if they may not all have the same. An added entry counts before the policy's, and
--- a narrow one before a wide one.
---@param found table The fact.
---@param args table
---@return string?
local function type_of(found, args)
  for _, entries in ipairs { found.added, found.all } do
    local narrowest
    for _, entry in ipairs(near(entries, args)) do
      local overlaps = entry.protocol == args.protocol and entry.first <= args.last and entry.last >= args.first
      if overlaps and (not narrowest or entry.last - entry.first < narrowest.last - narrowest.first) then
        narrowest = entry
      end
    end
    if narrowest then
      return narrowest.first <= args.first and narrowest.last >= args.last and narrowest.se_type or nil
    end
  end
end

--- The fact once the entry `old` has given way to `new`.
---@param found table
---@param args table
---@param old table?
---@param new table?
---@return table
local function replaced(found, args, old, new)
  local after = {}
  for name, entries in pairs(found) do
    local gone = {}
    for _, entry in ipairs(old and near(entries, args) or {}) do
      gone[#gone + 1] = selinux.find_port({ entry }, args) and old and entry.se_type == old.se_type and entry or nil
    end
    after[name] = lists.with(lists.without(entries, gone), { new }, 1)
  end
  return after
end

return operation {
  summary = "Keep the SELinux type of a port or a range of ports.",
  details = "It needs `semanage`, and works where SELinux is off too. A port has one type, so this replaces any other.",
  example = [[selinux.port { port_num = 2222, se_type = "ssh_port_t" }]],
  subject = "port_num",
  args = {
    port_num = { "integer|string", required = true, doc = 'A number, or a range such as "6000-6010".' },
    protocol = { "string", default = "tcp", choices = ports.PROTOCOLS, doc = "The protocol." },
    se_type = { "string", doc = "The type. With `present = false`, an entry with another type stays." },
    present = {
      "boolean",
      default = true,
      doc = "false removes what was added, so the policy's own type counts again.",
    },
  },
  prepare = function(args)
    args.first, args.last = ports.checked("port_num", args.port_num)
    types.check(args)
  end,
  observe = function(args, seen)
    return { ports = facts.selinux.ports(), type = seen.ports and types.observe(args, type_of(seen.ports, args)) }
  end,
  owns = function(args, seen)
    local added = selinux.find_port(near(seen.ports.added, args), args)
    return args.present
      and {
        kind = "selinux.port",
        id = ports.spell(args.first, args.last) .. "/" .. args.protocol,
        label = ("the SELinux type of %s port %s"):format(args.protocol, args.port_num),
        exists = added ~= nil,
        args = { first = args.first, last = args.last, protocol = args.protocol },
        found = added and { se_type = added.se_type },
      }
  end,
  plan = function(args, seen)
    local se_type, has = types.real_name(args, seen.type, "port"), type_of(seen.ports, args)
    local added, range = selinux.find_port(near(seen.ports.added, args), args), ports.spell(args.first, args.last)
    local name, new = ("port %s/%s"):format(range, args.protocol), nil
    local words = { "semanage", "port", "-d", "-p", args.protocol, range }
    if args.present and has ~= se_type then
      new = { se_type = se_type, protocol = args.protocol, first = args.first, last = args.last }
      words = {
        "semanage",
        "port",
        selinux.find_port(near(seen.ports.all, args), args) and "-m" or "-a",
        "-t",
        se_type,
        "-p",
        args.protocol,
        range,
      }
    elseif not args.present and not added and has and has == se_type then
      refuse(("%s has the type %s from the policy or from a wider range; give it another type"):format(name, has))
    elseif args.present or not added or (se_type or has) ~= has then
      return nil
    end
    local run = selinux.sh('exec "$@"', table.unpack(words))
    run.label = table.concat(words, " ")
    return change[not new and "delete" or added and "update" or "create"] {
      target = "the type of " .. name,
      before = has,
      after = new and se_type,
      run = run,
      expect = { ports = replaced(seen.ports, args, added, new) },
      stale = {},
    }
  end,
}
