--- The `command` of a fact with `batch`: shell text that gets each call's first argument.
---@param script string
---@return fun(calls: any[][]): Command
return function(script)
  return function(calls)
    local command = sh(script)
    for index, call in ipairs(calls) do
      command[index] = call[1]
    end
    return command
  end
end
