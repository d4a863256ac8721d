-- `extra_install_args`, as far as reading the host depends on them.

local ELSEWHERE = [[^(-t|--target|--prefix|--root)(=|$)]]
local INDEX = [[^(-i|--index-url|--extra-index-url|-f|--find-links|--trusted-host|--cert|--client-cert|--proxy)(=|$)]]

--- Checks them, and gives those that choose the index.
---@param options string[]
---@return string[]
return function(options)
  local chosen = {}
  for place, word in ipairs(options) do
    local index = regex.match(INDEX, word)
    if regex.test(ELSEWHERE, word) then
      refuse(("with %s, pip cannot tell what is installed; use `virtualenv`"):format(word))
    elseif index or word == "--no-index" or word == "--pre" then
      chosen[#chosen + 1] = word
      chosen[#chosen + 1] = index and index[2] == "" and options[place + 1] or nil
    end
  end
  return chosen
end
