--- Gives a map the order of keys that Ansible has, as the list `_keys`. A name after `!` is listed without a value,
--- which makes any use of it an error. Any other name without a value is left out.
---@param names string
---@param map table
---@return table
return function(names, map)
  local keys = json.list {}
  for mark, name in names:gmatch("(!?)(%S+)") do
    if mark == "!" or map[name] ~= nil then
      keys[#keys + 1] = name
    end
  end
  map._keys = keys
  return map
end
