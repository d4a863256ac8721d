-- Takes keys out of apt's keyrings, and keeps the others in them.
local edit = require "deploy.files.edit"
local openpgp = require "deploy.packages.openpgp"

local FOLDERS = { "/etc/apt/keyrings", "/etc/apt/trusted.gpg.d", "/usr/share/keyrings" }

local remove_from_one = operation {
  observe = function(args, seen)
    return edit.observe(args.path, {}, seen)
  end,
  plan = function(args, seen)
    local named, others = openpgp.select(openpgp.keys(seen.at.target.content or "") or {}, args.keyid)
    if #named == 0 then
      return nil, "the keyring does not hold it"
    elseif #others == 0 then
      return change.delete { target = args.path, run = fs.remove { path = args.path } }
    end
    return edit.plan(args.path, {}, seen, function()
      return openpgp.keyring(others, args.path:find("%.asc$") ~= nil)
    end)
  end,
}

return operation {
  observe = function(args)
    local places = {}
    for _, path in
      ipairs(args.places or args.dest and { args.dest } or { "/etc/apt/trusted.gpg", table.unpack(FOLDERS) })
    do
      places[#places + 1] = fs.lookup(path, { follow = true, detail = "content", tree = true })
    end
    return { places = places }
  end,
  steps = function(args, seen)
    local steps = {}
    for _, place in ipairs(seen.places) do
      for _, file in ipairs(place.entries or { place }) do
        local path = place.entries and place.path .. "/" .. file.path or place.path
        local named = openpgp.select(openpgp.keys(file.content or "") or {}, args.keyid)
        steps[#steps + 1] = #named > 0 and step(remove_from_one, { path = path, keyid = args.keyid }) or nil
      end
    end
    return steps, "no keyring holds it"
  end,
}
