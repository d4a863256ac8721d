--- Makes a function that gives those of a firewall's entries that concern a login. Each is judged only once.
---@param concerns fun(entry: any, login: table): boolean
---@return fun(entries: any[], login: table): any[]
return function(concerns)
  local finders = {}
  return function(entries, login)
    local key = json.encode(login)
    finders[key] = finders[key] or lists.finder(function(entry)
      return concerns(entry, login)
    end)
    return (finders[key](entries, true))
  end
end
