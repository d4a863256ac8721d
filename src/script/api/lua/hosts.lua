-- `host` and `inventory`.

---@class Runtime
local runtime = ...
local native, globals, raise = runtime.native, runtime.globals, runtime.raise

local MOST_READS_OF_ONE_FACT = 10000
local reads = {}

--- Takes what only execution gives out of a fact's value, so that reading it ends the plan.
---@param value any
---@return any
function runtime.conceal(value)
  local function stop()
    runtime.ask("end_plan", runtime.source(), "it reads a value that only execution gives")
  end
  if runtime.kind(value) == "unknown" then
    stop()
  elseif type(value) ~= "table" then
    return value
  end
  local known, concealed = {}, false
  for key, item in next, value do
    if runtime.kind(item) == "unknown" then
      concealed = true
    else
      known[key] = runtime.conceal(item)
    end
  end
  if not concealed then
    return setmetatable(known, getmetatable(value))
  end
  return setmetatable(known, {
    data = value,
    __pairs = stop,
    __len = stop,
    __index = function(_, key)
      return value[key] ~= nil and stop() or nil
    end,
  })
end

---@param host_name string
---@param facts table[] Facts, or for a refresh also families.
---@return table
local function fact_request(host_name, facts)
  return { host = host_name, facts = facts, settings = runtime.scope.settings, source = runtime.source() }
end

--- The facts' values, unknown parts included.
---@param host_name string
---@param facts Fact[]
---@param can_wait boolean? While the script is followed on guesses, they may be unknown.
---@return any[]
function runtime.read_facts(host_name, facts, can_wait)
  local source = runtime.source()
  for _, fact in ipairs(facts) do
    local key = source .. host_name .. tostring(fact)
    reads[key] = (reads[key] or 0) + 1
    if reads[key] > MOST_READS_OF_ONE_FACT then
      raise(
        ("this loop reads %s again and again, but facts are cached; to wait, use server.wait"):format(tostring(fact))
      )
    end
  end
  return runtime.ask("get", runtime.extend(fact_request(host_name, facts), { can_wait = can_wait }))
end

--- The same for a front end that goes on where a value is not known, or cannot be read.
---@param host_name string
---@param facts Fact[]
---@param can_wait boolean? While the script is followed on guesses, they are read later, with others.
---@return { values: any[]?, error: string?, waits_on: string? } reading `waits_on` is what may yet change them.
function runtime.try_facts(host_name, facts, can_wait)
  local request = fact_request(host_name, facts)
  request.is_try, request.can_wait = true, can_wait
  request.is_delegated = request.settings.on == host_name
  return runtime.ask("get", request)
end

--- Gives each of a template's needs its `value`. Each host is asked once, and other hosts all at the same time.
---@param needs { host: string, fact: string, args: any[], value: any }[]
---@param can_wait boolean?
local function read_needs(needs, can_wait)
  local readings, by_host, elsewhere = {}, {}, {}
  for _, need in ipairs(needs) do
    local reading = by_host[need.host]
    if not reading then
      reading = fact_request(need.host, {})
      reading.needs = {}
      readings[#readings + 1], by_host[need.host] = reading, reading
      elsewhere[#elsewhere + 1] = need.host ~= native.host_name and reading or nil
    end
    table.insert(reading.facts, runtime.name_fact(need.fact, table.unpack(need.args)))
    table.insert(reading.needs, need)
  end
  if #elsewhere > 1 then
    runtime.ask("read_ahead", elsewhere)
  end
  for _, reading in ipairs(readings) do
    local values = runtime.read_facts(reading.host, reading.facts, can_wait)
    for index, need in ipairs(reading.needs) do
      need.value = values[index]
    end
  end
end

--- Calls `work_out` with the facts that it has asked for, until it asks for none.
---@param work_out fun(reads: table[]): any, table[]?
---@param can_wait boolean? As for `read_facts`.
---@return any value
---@return boolean has_read
function runtime.with_facts(work_out, can_wait)
  local answered = {}
  while true do
    local value, needs = work_out(answered)
    if not needs then
      return value, answered[1] ~= nil
    end
    read_needs(needs, can_wait)
    table.move(needs, 1, #needs, #answered + 1, answered)
  end
end

--- Gives an entry of a host's data that is worked out when it is read, perhaps from facts.
---@param data table
---@param key any
---@return any
function runtime.read_entry(data, key)
  local value, has_read = runtime.with_facts(function(answered)
    return native.resolve_entry(data, key, answered)
  end)
  if not has_read then
    return value
  end
  return runtime.conceal(runtime.answer("data " .. key, value))
end

local methods = {}

---@param self Host
---@param group string
---@return boolean
function methods.in_group(self, group)
  group = runtime.check_value("host:in_group", "group", { "string" }, group)
  return group == "all" or runtime.contains(self.groups, group)
end

---@param self Host
---@param ... Fact
---@return any ...
function methods.get(self, ...)
  local facts = table.pack(...)
  for index = 1, math.max(facts.n, 1) do
    if runtime.kind(facts[index]) == "fact family" then
      raise(("host:get takes a fact, so call it: facts.%s()"):format(getmetatable(facts[index]).family))
    elseif runtime.kind(facts[index]) ~= "fact" then
      raise("host:get takes facts, such as facts.server.os(), not a " .. runtime.kind(facts[index]))
    end
  end
  local values = runtime.read_facts(self.name, { ... }, true)
  for index = 1, facts.n do
    local fact, value = tostring(facts[index]), values[index]
    local name = fact:match("^([%w_.]+)%(")
    local is_public = name and native.has("facts", name) and runtime.definition("facts", name).stable
    values[index] = runtime.conceal(runtime.answer(self.name .. " " .. fact, value, is_public))
  end
  return table.unpack(values, 1, facts.n)
end

---@param self Host
---@param ... Fact|table
function methods.refresh(self, ...)
  local selectors = runtime.check_value("host:refresh", "facts", { "families" }, { ... })
  runtime.ask("refresh", fact_request(self.name, #selectors > 0 and selectors or { globals.facts }))
end

---@param self Host
function methods.reconnect(self)
  if self.name ~= native.host_name then
    raise("only the script's own host can reconnect")
  end
  runtime.ask("reconnect")
end

--- Wraps methods so that a dot in place of the colon gets the right advice.
---@param kind string
---@param plain table<string, function>
---@return table<string, function>
local function with_colon_check(kind, plain)
  local checked = {}
  for name, method in next, plain do
    checked[name] = function(self, ...)
      if runtime.kind(self) ~= kind then
        raise(("write %s:%s(...) with a colon, not a dot"):format(kind, name))
      end
      return method(self, ...)
    end
  end
  return checked
end

local host_methods = with_colon_check("host", methods)
local host_metatable = {
  kind = "host",
  not_data = "a host is not data; use its `name` or `data`. A template has `host` and `inventory` already",
  __tostring = function(self)
    return self.name
  end,
  __eq = function(one, other)
    return rawget(one, "name") == rawget(other, "name")
  end,
  __index = function(self, key)
    if key == "data" or key == "groups" then
      self[key] = native["host_" .. key](self.name)
      return self[key]
    end
    local fields = { "name", "data", "groups", "in_group", "get", "refresh", "reconnect" }
    local hint = host_methods[key] or native.suggestion(tostring(key), fields)
    return host_methods[key]
      or raise(("a host has no field `%s`%s"):format(key, hint ~= "" and hint or "; its data is in host.data"))
  end,
}

globals.host = setmetatable({ name = native.host_name }, host_metatable)

---@param name string
---@return Host
local function host_named(name)
  return name == native.host_name and globals.host or setmetatable({ name = name }, host_metatable)
end

---@param noun "host"|"group"
---@param name string
---@param known string[]
---@return any never
local function unknown_member(noun, name, known)
  if runtime.below_reload then
    runtime.ask("end_plan", runtime.source(), ("the %s %s may come with the reloaded inventory"):format(noun, name))
  end
  return raise(("the inventory has no %s `%s`%s"):format(noun, name, native.suggestion(name, known)))
end

local inventory = {}

---@param name string
---@return Host[]
function inventory.group(_, name)
  name = runtime.check_value("inventory:group", "name", { "string" }, name)
  local members = native.group(name) or unknown_member("group", name, native.group_names())
  for index, member in ipairs(members) do
    members[index] = host_named(member)
  end
  return members
end

---@return Host[]
function inventory.hosts(self)
  return self:group("all")
end

---@param name string
---@return Host
function inventory.host(_, name)
  name = runtime.check_value("inventory:host", "name", { "string" }, name)
  if not native.host_groups(name) then
    unknown_member("host", name, native.group("all"))
  end
  return host_named(name)
end

globals.inventory = setmetatable(with_colon_check("inventory", inventory), {
  kind = "inventory",
  __index = function(_, key)
    raise(("the inventory has no field `%s`; use inventory:group(name), :host(name) or :hosts()"):format(key))
  end,
})
