--- The attributes among `names` that are given and differ: as they are, and as they should be.
---@param names string[]
---@param current table
---@param args table
---@return table before
---@return table after
return function(names, current, args)
  local before, after = {}, {}
  for _, name in ipairs(names) do
    if args[name] ~= nil and args[name] ~= current[name] then
      before[name], after[name] = current[name], args[name]
    end
  end
  return before, after
end
