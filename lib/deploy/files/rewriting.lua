-- A script's own function from an old text to a new one, for the operations that take one.
local rewriting = { REPEATS = "the edit changes its own result too" }

---@type table<string, Argument>
rewriting.args = {
  edit = { "function", required = true, doc = "Makes the new text from the old one and `with`." },
  with = {
    "any",
    doc = "Data for `edit`. Calls from one line are told apart by it, as a handler's record and `_run_once` need.",
  },
  may_repeat = {
    "boolean",
    default = false,
    doc = "An edit that would change its own result again is made once in each run. Otherwise it is an error.",
  },
}

--- What `args.edit` makes of the text, and whether it would change that again.
---@param args table
---@param old string?
---@param place string
---@return string|false|nil new
---@return boolean repeats
function rewriting.apply(args, old, place)
  local new = args.edit(old, args.with)
  if new and type(new) ~= "string" then
    refuse(("`edit` must return text, nil or false, not a %s"):format(type(new)))
  elseif not new or new == old then
    return new, false
  end
  local again = args.edit(new, args.with)
  local repeats = again ~= nil and again ~= new
  if repeats and not args.may_repeat then
    refuse(("%s would change on every run, since `edit` changes its own result; see `may_repeat`"):format(place))
  end
  return new, repeats
end

return rewriting
