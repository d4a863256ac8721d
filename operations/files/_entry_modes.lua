-- The `mode` and `dir_mode` of an archive's entries.
local modes = {}

local OWNER_ENTERS, SETGID = tonumber("100", 8), tonumber("2000", 8)

--- Gives folders the `mode` too, unless it is one for files alone.
---@param args table
function modes.prepare(args)
  if args.dir_mode and fs.mode(args.dir_mode, tonumber("755", 8), true) & OWNER_ENTERS == 0 then
    refuse(("the `dir_mode` %s would keep even its owner out of a folder"):format(args.dir_mode))
  elseif not args.dir_mode and args.mode and fs.mode(args.mode, tonumber("755", 8), true) & OWNER_ENTERS ~= 0 then
    args.dir_mode = args.mode
  end
end

--- What the arguments make of a mode. A folder's setgid stays, since it may come from the folder above.
---@param args table
---@param kind string
---@param mode integer?
---@return integer?
function modes.of(args, kind, mode)
  local is_folder = kind == "directory"
  local wanted = args[is_folder and "dir_mode" or "mode"]
  if not mode or not wanted or kind == "link" then
    return mode
  end
  return fs.mode(wanted, mode, is_folder) | (is_folder and mode & SETGID or 0)
end

--- A mode as a word for chmod, which would apply the umask to a clause that names nobody.
---@param mode string?
---@return string
function modes.word(mode)
  return (("," .. (mode or "")):gsub(",([-+=])", ",a%1"):sub(2))
end

return modes
