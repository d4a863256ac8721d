local document = require "deploy.files.json"
local edit = require "deploy.files.edit"

return edit.operation {
  summary = "Keep one key of a JSON file, or keep it out, and leave the rest byte for byte.",
  details = "Missing objects on the way are made. A value that is equal but written differently is left alone. "
    .. "A file that is not JSON, or that has comments, is an error.",
  example = [[files.json { path = "/etc/docker/daemon.json", key = "log-opts.max-size", value = "10m" }]],
  args = {
    key = {
      "string|list",
      required = true,
      doc = "Names joined by dots, or a list of them in which a number is an item of a list, from 1.",
    },
    value = {
      "any",
      doc = "Its whole value. `json.null` is null, and `json.list {}` an empty list, as is `{}` in place of a list.",
    },
    present = { "boolean", default = true, doc = "false removes the key. With `value`, any other value is an error." },
  },
  prepare = function(args)
    args.names = type(args.key) == "string" and regex.split([[\.]], args.key) or args.key
    if #args.names == 0 or (type(args.key) == "string" and regex.test([[^$|^\.|\.\.|\.$]], args.key)) then
      refuse("`key` has an empty name in it; give a list where names hold dots")
    elseif args.present and args.value == nil then
      refuse("files.json needs `value`, unless `present = false`; write json.null for null")
    elseif not args.present and type(args.names[#args.names]) == "number" then
      refuse("removing an item by its number would remove the next on every run; set the whole list")
    end
    json.encode { args.names, args.value }
  end,
  owns = function(text, args)
    local parts = {}
    for depth = 1, args.present and #args.names or 0 do
      local names, is_last = { table.unpack(args.names, 1, depth) }, depth == #args.names
      -- An item of a list is never made here, and its number would soon be another's.
      parts[#parts + 1] = type(names[depth]) == "string"
          and {
            kind = "files.json_key",
            id = json.encode(names),
            label = "the key " .. table.concat(names, "."),
            exists = document.digest_at(text, names, args.path) ~= nil,
            implied = not is_last,
            args = { names = names, digest = is_last and document.digest(args.value) or document.digest {} },
          }
        or nil
    end
    return parts
  end,
  edit = function(text, args)
    if not utf8.len(text) then
      refuse(args.path .. " is not UTF-8, so it cannot be edited as JSON")
    elseif type(args.key) == "string" then
      document.check_dotted(text, args.names, args.path)
    end
    if args.present then
      return document.set(text, args.names, args.value, args.path)
    end
    return document.remove(text, args.names, args.path, args.value)
  end,
}
