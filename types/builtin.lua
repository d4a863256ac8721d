---@meta
-- For this repository's own Lua. A project gets a declaration of each fact from `deploy init --editor` instead.

---@class Facts
---@field [string] table<string, fun(...: any): Fact>

--- Whether the call is in a `guarded` block, so that the host takes back a change that locks the login out. Only for `prepare`.
---@return boolean
function is_guarded() end
