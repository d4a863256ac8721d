local config = require "operations.server._config"
local edit = require "deploy.files.edit"
local ip = require "deploy.network.ip"
local resources = require "deploy.files.resources"

--- Takes names off a line, keeping its spacing and its comment. A line with no name left goes.
---@param lines Lines
---@param index integer
---@param unwanted fun(name: string): boolean
local function drop_names(lines, index, unwanted)
  local address, names, comment = lines[index]:match("^(%s*[^%s#]+)([^#]*)(.*)$")
  local kept = names:gsub("%s+(%S+)", function(name)
    return unwanted(name:lower()) and "" or nil
  end)
  if kept ~= names and not kept:find("%S") then
    edit.remove(lines, index)
  else
    lines[index] = address .. kept .. comment
  end
end

--- The lines with one of the names, or with the address in any spelling.
---@param args table
---@return WantedLines
local function wanted_lines(args)
  local bytes = assert(ip.network(args.address)).bytes
  -- IPv6 has a mapped spelling of each IPv4 address, and may write its own last four bytes as IPv4 does.
  local group = #bytes == 4 and "ffff:" or args.address:match("([1-9a-f]%x*)[0:]*$") or ":"
  return { words = { ip.text(bytes:sub(-4)), group, table.unpack(args.hostnames or {}) } }
end

--- Whether the name must leave a line for `address`.
---@param args table
---@param address string
---@param name string
---@return boolean
local function is_unwanted(args, address, name)
  if address ~= args.address then
    local same_family = (address:find(":") == nil) == (args.address:find(":") == nil)
    return args.present and same_family and args.named[name] and name ~= "localhost"
  elseif args.present then
    return args.exclusive and not args.named[name]
  end
  return not args.hostnames or args.named[name]
end

--- A line's first name is the canonical one, which `hostname -f` shows. Another's name keeps that place.
---@param lines Lines
---@param index integer
---@param args table
local function put_first(lines, index, args)
  local wanted, first = args.hostnames[1], config.words(lines[index])[2]:lower()
  if args.named[first] and first ~= wanted:lower() then
    local old = lines[index]
    drop_names(lines, index, function(name)
      return name == wanted:lower()
    end)
    if lines[index] ~= old then
      local address, names = lines[index]:match("^(%s*%S+%s+)(.*)$")
      lines[index] = address .. wanted .. " " .. names
    end
  end
end

--- Adds the names that the address lacks, to a line that has one of the others or else to a new one.
---@param lines Lines
---@param args table
local function add_names(lines, args)
  local has, lacking, own = {}, {}, nil
  for index, line in ipairs(lines) do
    local words = config.words(line:lower())
    for place = 2, words[1] and ip.canonical(words[1]) == args.address and #words or 0 do
      has[words[place]], own = true, own or args.named[words[place]] and index
    end
  end
  for _, name in ipairs(args.hostnames) do
    lacking[#lacking + 1], has[name:lower()] = not has[name:lower()] and name or nil, true
  end
  if own and #lacking > 0 then
    local entry, rest = lines[own]:match("^([^#]*[^%s#])(.*)$")
    lines[own] = entry .. " " .. table.concat(lacking, " ") .. rest
  elseif #lacking > 0 then
    edit.insert(lines, #lines + 1, args.ip .. " " .. table.concat(lacking, " "))
  end
  if own and (args.exclusive or lacking[1] == args.hostnames[1]) then
    put_first(lines, own, args)
  end
end

--- A name has one address of each family, so one that is moved was there before. `localhost` is never a block's.
---@param args table
---@param seen table
---@return Resource[]?
local function owns(args, seen)
  if not args.present then
    return nil
  end
  local file, is_v6, has, names = seen.file.target, args.address:find(":") ~= nil, {}, {}
  for _, line in ipairs(edit.split(file.content or "", wanted_lines(args))) do
    local words = config.words(line:lower())
    for place = 2, words[1] and (words[1]:find(":") ~= nil) == is_v6 and #words or 0 do
      has[words[place]] = true
    end
  end
  for name in pairs(args.named) do
    names[#names + 1] = name ~= "localhost"
        and {
          kind = "server.host_name",
          id = ("%s %s %s"):format(name, is_v6 and 6 or 4, file.path),
          label = ("the name %s of %s"):format(name, args.ip),
          exists = has[name],
          args = { path = file.path, ip = args.address, hostname = name },
        }
      or nil
  end
  return resources.parts(file, names)
end

return operation {
  summary = "Keep names for an address in `/etc/hosts`, or out of it.",
  details = "A name that the file gives another address of the same family is moved. All else stays as it is.",
  example = [[server.etc_hosts { ip = "10.0.0.7", hostnames = { "db.internal", "db" } }]],
  subject = "ip",
  args = {
    ip = { "string", required = true, doc = "An IPv4 or IPv6 address. The file may spell it another way." },
    hostnames = { "list", doc = "Its names." },
    present = { "boolean", default = true, doc = "false removes these names from it; with no `hostnames`, all." },
    exclusive = { "boolean", default = false, doc = "Remove the address's other names, and put the first name first." },
    path = { "path", default = "/etc/hosts", doc = "The file." },
  },
  prepare = function(args)
    args.address = ip.canonical(args.ip)
    if not args.address then
      refuse(("%q is not an IP address"):format(args.ip))
    elseif args.present and #(args.hostnames or {}) == 0 then
      refuse("server.etc_hosts needs `hostnames`, unless `present = false`")
    end
    args.named = {}
    for index, name in ipairs(args.hostnames or {}) do
      args.hostnames[index] = tostring(name)
      config.check_word("hostnames", tostring(name))
      args.named[tostring(name):lower()] = true
    end
  end,
  observe = function(args)
    return { file = config.look(args.path) }
  end,
  owns = owns,
  plan = function(args, seen)
    local takes_names = false
    local planned = config.edit(args.path, seen.file, function(lines)
      for index = #lines, 1, -1 do
        local written = config.words(lines[index])[1]
        if written then
          local address = ip.canonical(written) or written
          drop_names(lines, index, function(name)
            local goes = is_unwanted(args, address, name)
            takes_names = takes_names or goes
            return goes
          end)
        end
      end
      if args.present then
        add_names(lines, args)
      end
    end, wanted_lines(args))
    if planned and args.present and takes_names then
      planned.if_undone = args.exclusive and "give all the address's names in one call"
        or "a name has one address of each family here, so write several with files.line"
    end
    return planned
  end,
}
