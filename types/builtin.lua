---@meta
-- For this repository's own Lua. A project gets a declaration of each fact from `deploy init --editor` instead.

---@class Facts
---@field [string] table<string, fun(...: any): Fact>
