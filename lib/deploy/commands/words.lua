--- A list as it is, or a string split at spaces outside quotes, with nothing expanded.
---@param given string|(string|number)[]|nil
---@param name string The argument, for the error.
---@return string[]
return function(given, name)
  if type(given) == "string" then
    return shlex.split(given)
      or refuse(("`%s` has a quote that is not closed; a list of words needs no quotes"):format(name))
  end
  local words = {}
  for index, word in ipairs(given or {}) do
    words[index] = tostring(word)
  end
  return words
end
