-- The entries of a zone, and the edits that add or remove one.
local firewalld = require "deploy.tools.firewalld"
local ip = require "deploy.network.ip"
local port_ranges = require "deploy.firewalld.port_ranges"
local rich_rule = require "deploy.firewalld.rich_rule"

local entries = {}

---@class FirewalldEdit
---@field verb "add"|"remove"|"change"
---@field zone string
---@field value string? An entry such as masquerade has none.
---@field from string? The zone that a `change` takes it from.

--- By default the field is a list, in which each entry stands for itself.
---@class FirewalldKind
---@field field string The field of a zone that holds such entries.
---@field key (fun(value: string): string)? What two spellings of one entry have in common.
---@field is_exclusive boolean? An entry can be in only one zone.
---@field overlaps (fun(held: any, value: string): boolean)? Whether the field has any of the entry.
---@field edits (fun(args: table, zone: string, held: any, has_daemon: boolean): FirewalldEdit[])? What a call needs.
---@field after (fun(held: any, edit: FirewalldEdit): any)? The field after an edit.
---@field find Finder? By `key`.

--- What all spellings of a source share, or nil if it is none.
---@param source string
---@return string?
function entries.canonical_source(source)
  local network = ip.network(source)
  if network then
    return ip.text(network.bytes) .. "/" .. network.prefix
  end
  return source:upper():match("^%x%x" .. (":%x%x"):rep(5) .. "$") or source:match("^ipset:[%w_.+-]+$")
end

--- By their name in `--add-OPTION`.
---@type table<string, FirewalldKind>
local KINDS = {
  service = { field = "services" },
  port = { field = "ports", overlaps = port_ranges.overlap, edits = port_ranges.edits, after = port_ranges.after },
  interface = { field = "interfaces", is_exclusive = true },
  source = {
    field = "sources",
    is_exclusive = true,
    key = function(source)
      return entries.canonical_source(source) or source
    end,
  },
  ["rich-rule"] = { field = "rich_rules", key = rich_rule.key },
  masquerade = {
    field = "masquerade",
    overlaps = function(is_on)
      return is_on
    end,
    edits = function(args, zone, is_on)
      return { is_on ~= args.present and { verb = args.present and "add" or "remove", zone = zone } or nil }
    end,
    after = function(_, edit)
      return edit.verb == "add"
    end,
  },
}
for _, kind in pairs(KINDS) do
  kind.find = lists.finder(kind.key)
end

---@param kind FirewalldKind
---@param held string[]
---@param value string?
---@return string[] spellings Those under which `value` is held.
local function matching(kind, held, value)
  return value and kind.find(held, (kind.key or tostring)(value)) or {}
end

--- What one configuration needs.
---@param kind FirewalldKind
---@param args table
---@param configuration FirewalldConfiguration
---@param has_daemon boolean
---@return FirewalldEdit[]
local function edits_for(kind, args, configuration, has_daemon)
  local name = args.zone or configuration.default_zone
  local zone, edits = configuration.zones[name], {}
  if not zone then
    return edits
  elseif kind.edits then
    return kind.edits(args, name, zone[kind.field], has_daemon)
  end
  for index, listed in ipairs(matching(kind, zone[kind.field], args.value)) do
    edits[index] = { verb = "remove", zone = name, value = listed }
  end
  if not args.present or edits[1] then
    return args.present and {} or edits
  end
  for other, held in pairs(kind.is_exclusive and configuration.zones or {}) do
    local listed = matching(kind, held[kind.field], args.value)[1]
    if listed then
      return { { verb = "change", zone = name, value = listed, from = other } }
    end
  end
  return { { verb = "add", zone = name, value = args.value } }
end

--- Makes an edit in a configuration, for the plan.
---@param kind FirewalldKind
---@param configuration FirewalldConfiguration
---@param edit FirewalldEdit
local function foresee(kind, configuration, edit)
  if edit.from then
    foresee(kind, configuration, { verb = "remove", zone = edit.from, value = edit.value })
  end
  local zone = configuration.zones[edit.zone]
  if zone and kind.after then
    zone[kind.field] = kind.after(zone[kind.field], edit)
  elseif zone then
    local kept = lists.without(zone[kind.field], { edit.value })
    zone[kind.field] = edit.verb == "remove" and kept or lists.with(kept, { edit.value })
  end
end

--- The edits that a call needs, and each configuration that they change as it is after them.
---@param option string
---@param args table It has `value` and the common arguments.
---@param seen table It has the facts `runtime` and `permanent`.
---@return table<string, FirewalldEdit[]>
---@return table<string, FirewalldConfiguration>
function entries.plan(option, args, seen)
  local edits, after = {}, {}
  for _, view in ipairs { "runtime", "permanent" } do
    edits[view] = args[view] and seen[view] and edits_for(KINDS[option], args, seen[view], seen.runtime ~= false) or {}
    for _, edit in ipairs(edits[view]) do
      after[view] = after[view] or merge(seen[view])
      foresee(KINDS[option], after[view], edit)
    end
  end
  return edits, after
end

--- The `expect` for the edits of `entries.plan`. A plan would otherwise hold a whole configuration for each call.
---@param option string
---@param edits table<string, FirewalldEdit[]>
---@return table<string, function>
function entries.expect(option, edits)
  local expect = {}
  for view, own in pairs(edits) do
    expect[view] = own[1]
      and function(configuration)
        for _, edit in ipairs(configuration and own or {}) do
          foresee(KINDS[option], configuration, edit)
        end
        return configuration
      end
  end
  return expect
end

--- Whether a zone has the entry, or a part of it.
---@param option string
---@param zone FirewalldZone?
---@param value string?
---@return boolean
function entries.is_held(option, zone, value)
  local kind = KINDS[option]
  if zone and kind.overlaps then
    return kind.overlaps(zone[kind.field], value or "")
  end
  return zone ~= nil and matching(kind, zone[kind.field], value)[1] ~= nil
end

--- What all spellings of an entry share.
---@param option string
---@param value string?
---@return string
function entries.key(option, value)
  return (KINDS[option].key or tostring)(value or "")
end

--- Why a zone is still needed, if it is.
---@param name string
---@param seen table It has the facts `runtime` and `permanent`.
---@return string?
function entries.use_of_zone(name, seen)
  for _, configuration in ipairs { seen.permanent, seen.runtime or nil } do
    local zone = configuration.zones[name] or firewalld.empty_zone()
    local held = { zone.masquerade and "masquerade" or nil }
    for _, field in ipairs(firewalld.LISTS) do
      table.move(zone[field], 1, #zone[field], #held + 1, held)
    end
    if configuration.default_zone == name then
      return "it is the default zone"
    elseif held[1] then
      return "it still holds " .. table.concat(held, ", ")
    end
  end
end

return entries
