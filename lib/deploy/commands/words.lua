--- A list as it is, or a string split at spaces outside quotes, with nothing expanded.
---@param given string|(string|number)[]|nil
---@param name string The argument, for the error.
---@return string[]
return function(given, name)
  local words = {}
  if type(given) ~= "string" then
    for index, word in ipairs(given or {}) do
      words[index] = tostring(word)
    end
    return words
  end
  local part = [['([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)]]
  if not regex.test(("(?s)^(?:\\s|%s)*$"):format(part), given) then
    refuse(("`%s` has a quote that is not closed; a list of words needs no quotes"):format(name))
  end
  for index, word in ipairs(regex.find_all(("(?s)(?:%s)+"):format(part), given)) do
    words[index] = regex.replace("(?s)" .. part, word[0], function(found)
      return found[1] or found[2] and found[2]:gsub('\\([\\"$`])', "%1") or found[3] or found[4]
    end)
  end
  return words
end
