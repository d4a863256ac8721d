-- Edits the entries of an INI file by line, so that all others stay as they are.
local dialects = require "deploy.files.ini_dialects"
local edit = require "deploy.files.edit"
local parse = require "deploy.files.ini_parse"

local ini = {}

---@class IniFile
---@field lines Lines
---@field dialect IniDialect
---@field items IniItem[]

-- An entry that no dialect takes for a part of the one above, and that none goes on from.
local PLAIN = [[^[A-Za-z0-9][A-Za-z0-9_.-]*[ \t]*=[ \t]*[!-<>-\[\]-~][ -\[\]-~]*$]]

--- A plain entry of another key tells nothing if its neighbours are plain too, unless it may stand inside quotes.
---@param args table
---@param dialect IniDialect
---@param signs string
---@return WantedLines?
local function wanted_lines(args, dialect, signs)
  if dialect.quotes or not args.key or not signs:find("=") or signs:find("[^=:]") then
    return nil
  end
  local key = args.key:gsub("%s", "")
  -- MySQL takes a dash for an underscore, in any mix, so only a part without either is sure to be in the line.
  return { words = { dialect.key and key:match("([^_-]*)[_-]*$") or key }, unlike = { PLAIN } }
end

---@param text string
---@param args table
---@return IniFile
function ini.open(text, args)
  local dialect = dialects.of(args, edit.split(text, { words = { "[" } }))
  local signs = dialect.signs .. (args.separator or ""):gsub("%s", "")
  signs = (args.key or ""):find(":") and "=" or (args.key or ""):find("=") and ":" or signs
  local lines = edit.split(text, wanted_lines(args, dialect, signs))
  return { lines = lines, dialect = dialect, items = parse(lines, dialect, signs) }
end

---@param form (fun(name: string): string)?
---@param one string?
---@param other string?
---@return boolean
local function is_same(form, one, other)
  return one == other or form ~= nil and one ~= nil and other ~= nil and form(one) == form(other)
end

--- Whether the key's entries add up, where others override each other.
---@param file IniFile
---@param key string
---@return boolean
function ini.is_repeated(file, key)
  local dialect = file.dialect
  return dialect.repeated ~= nil and regex.test(dialect.repeated, dialect.key and dialect.key(key) or key)
end

---@param file IniFile
---@param item IniItem
---@param path string
local function check_sure(file, item, path)
  if item.doubt then
    local number = edit.number(file.lines, item.doubt)
    refuse(
      ("line %d of %s is a part of the value above it to some programs, and not to others; "):format(number, path)
        .. 'set `dialect`, to "python" if indented lines go on a value, "systemd" if backslashes do, or "plain"'
    )
  end
end

--- The entries of `args.key` in its section, and those elsewhere that the reader takes for the same setting.
---@param file IniFile
---@param args table
---@return IniItem[] own
---@return IniItem[] elsewhere
function ini.entries(file, args)
  local dialect, own, elsewhere, other_case = file.dialect, {}, {}, nil
  local is_flat = dialect.own_scope and not regex.test(dialect.own_scope, args.section or "")
  local is_here = false
  for _, item in ipairs(file.items) do
    local was_here = is_here
    is_here = is_same(dialect.section, item.section, args.section)
    if not item.key and (is_here or was_here) then
      check_sure(file, item, args.path)
    end
    if not is_same(dialect.key, item.key, args.key) then
      other_case = is_here and is_same(string.lower, item.key, args.key) and item or other_case
    elseif is_here then
      check_sure(file, item, args.path)
      own[#own + 1] = item
    elseif is_flat and not regex.test(dialect.own_scope, item.section or "") then
      elsewhere[#elsewhere + 1] = item
    end
  end
  if other_case and dialect == dialects.unknown and not (own[1] and args.present) then
    refuse(
      ("line %d of %s has this key in another case, which to many programs is the same; "):format(
        edit.number(file.lines, other_case.first),
        args.path
      ) .. 'write `key` as the file does, or set `dialect = "plain"` if they are two keys'
    )
  end
  return own, elsewhere
end

--- The headings and entries of `args.section`.
---@param file IniFile
---@param args table
---@return IniItem[]
function ini.section(file, args)
  local items = {}
  for _, item in ipairs(file.items) do
    items[#items + 1] = is_same(file.dialect.section, item.section, args.section) and item or nil
  end
  return items
end

--- Of a value, whether or not it had to be put in quotes.
---@param value string|false|nil
---@return string
function ini.digest(value)
  return hash.sha256(value and "=" .. (value:match('^"(.*)"$') or value) or "")
end

--- The comments after a section's last entry stay, since they may introduce the next. So does MySQL's `!include`.
---@param file IniFile
---@param args table
function ini.remove_section(file, args)
  local last
  for index = #file.items, 1, -1 do
    local item = file.items[index]
    if not is_same(file.dialect.section, item.section, args.section) then
      last = nil
    elseif not item.key then
      check_sure(file, item, args.path)
      edit.splice(file.lines, item.first, last or item.last, {})
      last = nil
    elseif item.key:find("^!include") then
      edit.splice(file.lines, item.last + 1, last or item.last, {})
      last = nil
    else
      last = last or item.last
    end
  end
end

--- The value as it must be written, so that no part of it is taken for a comment.
---@param file IniFile
---@param value string
---@return string
local function protected(file, value)
  local signs = file.dialect.comment
  -- A sign with a space on each side is taken to start a comment on purpose.
  local bare = signs and regex.replace(([[\\.|"(?:\\.|[^"\\])*"|^'.*'$|\s[%s]\s.*]]):format(signs), value, "")
  if not bare or not bare:find("[" .. signs .. "]") then
    return value
  elseif value:find('["\\]') then
    refuse(("in this file, %s starts a comment; put `value` in double quotes"):format(bare:match("[" .. signs .. "]")))
  end
  return '"' .. value .. '"'
end

--- Removes these values of `args.key`, or with none given all its entries.
---@param file IniFile
---@param args table
---@param values string[]?
function ini.remove(file, args, values)
  local own, elsewhere = ini.entries(file, args)
  local unwanted, gone = {}, {}
  for _, value in ipairs(values or {}) do
    unwanted[value], unwanted['"' .. value .. '"'] = true, true
  end
  for _, item in ipairs(table.move(elsewhere, 1, #elsewhere, #own + 1, own)) do
    local value = item.value or ""
    local uncommented = file.dialect.comment and value:match("^(.-)%s+[" .. file.dialect.comment .. "]")
    if values and item.last > item.first then
      local text = table.concat(file.lines, "\n", item.first, item.last)
      for _, part in ipairs(values) do
        if regex.test([[(?m)(?:^|[=:])\s*]] .. regex.escape(part) .. [[\s*\\?$]], text) then
          local problem = "`value` is only a part of the value at line %d of %s; remove that line with files.line"
          refuse(problem:format(edit.number(file.lines, item.first), args.path))
        end
      end
    elseif not values or unwanted[value] or unwanted[uncommented] then
      for index = item.first, item.last do
        gone[index] = true
      end
    end
  end
  edit.remove_all(file.lines, function(_, index)
    return gone[index]
  end)
end

--- Whether new entries may copy the item's separator. A colon may also be a part of a key or of an address.
---@param item IniItem
---@return boolean
local function is_model(item)
  return (item.value or "") ~= "" and (item.separator:find("=") ~= nil or not regex.test("=|^//", item.value))
end

--- Where a new entry goes, after adding its section if that is missing, and the layout that it takes.
---@param file IniFile
---@param args table
---@return integer position
---@return { indent: string?, separator: string? }
local function make_place(file, args)
  local lines, position, indent, model, any = file.lines, nil, nil, nil, nil
  for _, item in ipairs(file.items) do
    any = is_model(item) and item or any
    if is_same(file.dialect.section, item.section, args.section) then
      position, model = item.last + 1, is_model(item) and item or model
      -- Indented further than the entry above it, the new one could be taken for a part of that.
      indent = item.doubt == item.first and indent or item.indent
    end
  end
  if not position and args.section then
    local gap = #lines > 0 and lines[#lines]:find("%S")
    edit.splice(lines, #lines + 1, #lines, gap and { "", "[" .. args.section .. "]" } or { "[" .. args.section .. "]" })
    position = #lines + 1
  elseif not position and file.dialect.needs_section and file.items[1] then
    refuse(("the program that reads %s takes no key outside a section; give `section`"):format(args.path))
  end
  model = model or any or {}
  position = position or file.items[1] and file.items[1].first or #lines + 1
  return position, { indent = indent or model.indent, separator = model.separator }
end

--- Leaves exactly these values for `args.key`. False is the key alone.
---@param file IniFile
---@param args table
---@param values (string|false)[]
function ini.set(file, args, values)
  local lines, own, elsewhere = file.lines, ini.entries(file, args)
  local usual = "="
  for _, item in ipairs(file.items) do
    usual = is_model(item) and item.separator or usual
  end
  ---@param value string|false
  ---@param model table
  ---@return string
  local function written(value, model)
    local separator = args.separator or model.separator or usual
    return (model.indent or "") .. (model.key or args.key) .. (value and separator .. protected(file, value) or "")
  end
  ---@param item IniItem
  ---@param value string|false|nil
  local function rewrite(item, value)
    if (value and protected(file, value)) ~= (item.value or false) or item.last > item.first then
      edit.splice(lines, item.first, item.last, { value ~= nil and written(value, item) or nil })
    end
  end
  local position, model = own[1] and own[#own].last + 1, own[#own]
  if not position and #values > 0 then
    position, model = make_place(file, args)
  end
  for index = #values == 1 and not ini.is_repeated(file, args.key) and #elsewhere or 0, 1, -1 do
    if elsewhere[index].first >= position then
      rewrite(elsewhere[index], values[1])
    end
  end
  for index = #values, #own + 1, -1 do
    edit.insert(lines, position, written(values[index], model))
  end
  -- An empty line ends a value that a last backslash would carry on into the new entry.
  local may_go_on = file.dialect.backslash or file.dialect == dialects.unknown
  if #values > 0 and not own[1] and may_go_on and (lines[position - 1] or ""):find("\\$") then
    edit.insert(lines, position, "")
  end
  for index = #own, 1, -1 do
    rewrite(own[index], values[index])
  end
end

return ini
