-- Texts that each differ little from the one before, as a script's calls leave a crontab. A plan keeps what every call
-- expects, so to keep each text whole would take memory for all of them.
local revisions = {}

---@class Revision
---@field base Revision? The first has none.
---@field head integer How many bytes it shares with the start of its base.
---@field tail integer And with the end.
---@field middle string

---@alias KnownText { text: string, revision: Revision }

-- Each user who reads a text goes through its revisions at their own pace.
local MOST_KNOWN = 4

--- The last texts that were given out under each name.
---@type table<string, KnownText[]>
local latest = {}

--- The greatest length up to `most` for which `is_shared` holds of all the bytes.
---@param most integer
---@param is_shared fun(first: integer, last: integer): boolean
---@return integer
local function shared_length(most, is_shared)
  local least, tried = 0, most
  while least < most do
    if is_shared(least + 1, tried) then
      least = tried
    else
      most = tried - 1
    end
    tried = (least + most + 1) // 2
  end
  return least
end

---@param known KnownText[]
---@param field "text"|"revision"
---@param wanted string|Revision
---@return KnownText?
local function find(known, field, wanted)
  for _, one in ipairs(known) do
    if one[field] == wanted then
      return one
    end
  end
end

---@param known KnownText[]
---@param revision Revision
---@return string
local function text_of(known, revision)
  local chain, base = {}, revision ---@type Revision[], Revision?
  while base and not find(known, "revision", base) do
    chain[#chain + 1], base = base, base.base
  end
  local text = base and assert(find(known, "revision", base)).text or ""
  for index = #chain, 1, -1 do
    text = text:sub(1, chain[index].head) .. chain[index].middle .. text:sub(#text - chain[index].tail + 1)
  end
  table.insert(known, 1, { revision = revision, text = text })
  known[MOST_KNOWN + 1] = nil
  return text
end

--- Gives a function that returns `new`.
---@param name string What the texts are versions of.
---@param old string
---@param new string
---@return fun(): string
function revisions.keep(name, old, new)
  local most = math.min(#old, #new)
  local head = shared_length(most, function(first, last)
    return old:sub(first, last) == new:sub(first, last)
  end)
  local tail = shared_length(most - head, function(first, last)
    return old:sub(-last, -first) == new:sub(-last, -first)
  end)
  latest[name] = latest[name] or {}
  local base = (find(latest[name], "text", old) or {}).revision or { head = 0, tail = 0, middle = old }
  local revision = { base = base, head = head, tail = tail, middle = new:sub(head + 1, #new - tail) }
  return function()
    return text_of(latest[name], revision)
  end
end

return revisions
