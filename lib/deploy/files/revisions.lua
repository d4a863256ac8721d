-- Texts that each differ little from the one before, as a script's calls leave a crontab. A plan keeps what every call
-- expects, so to keep each text whole would take memory for all of them.
local revisions = {}

---@class Revision
---@field base Revision? The first has none.
---@field head integer How many bytes it shares with the start of its base.
---@field tail integer And with the end.
---@field middle string

--- The last text that was given out under each name.
---@type table<string, { text: string, revision: Revision }>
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

---@param text string
---@param revision Revision
---@return string
local function applied(text, revision)
  return text:sub(1, revision.head) .. revision.middle .. text:sub(#text - revision.tail + 1)
end

---@param revision Revision?
---@return string
local function rebuilt(revision)
  local chain, text = {}, ""
  while revision do
    chain[#chain + 1], revision = revision, revision.base
  end
  for index = #chain, 1, -1 do
    text = applied(text, chain[index])
  end
  return text
end

--- Gives a function that returns `new`, whatever text it gets. It is quick if that is `old`.
---@param name string What the texts are versions of.
---@param old string
---@param new string
---@return fun(text: string): string
function revisions.keep(name, old, new)
  local most = math.min(#old, #new)
  local head = shared_length(most, function(first, last)
    return old:sub(first, last) == new:sub(first, last)
  end)
  local tail = shared_length(most - head, function(first, last)
    return old:sub(-last, -first) == new:sub(-last, -first)
  end)
  local known, digest = latest[name], hash.sha256(old)
  local base = known and known.text == old and known.revision or { head = 0, tail = 0, middle = old }
  local revision = { base = base, head = head, tail = tail, middle = new:sub(head + 1, #new - tail) }
  return function(text)
    text = hash.sha256(text) == digest and applied(text, revision) or rebuilt(revision)
    latest[name] = { text = text, revision = revision }
    return text
  end
end

return revisions
