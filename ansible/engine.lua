-- What the front end has of the engine. `init.lua` fills it in.

---@class AnsibleEngine
---@field runtime Runtime
---@field native table<string, any> The front end's own Rust functions.
---@field environment table The globals of its files.
---@field is_survey boolean? This instance only looks for what is not supported.
---@field new_instance fun(): table
local engine = {}

--- A value that stays in Rust, with its nulls, its order and its Jinja.
---@class Data
---@field kind "nothing"|"null"|"boolean"|"number"|"text"|"list"|"map"|"unknown"|"secret"|"content"|"deferred"
---@field plain fun(self: Data): any
---@field holds_secret fun(self: Data): boolean
---@field items fun(self: Data): Data[] A lone value is a list of one.
---@field keys fun(self: Data): string[]
---@field get fun(self: Data, key: string): Data?
---@field set fun(self: Data, key: string, value: any)
---@field merge fun(self: Data, other: any)

--- A part of a YAML file.
---@class YamlNode
---@field source string As "file:line".
---@field data Data
---@field written any A scalar as it was written, Jinja included.
---@field items fun(self: YamlNode): YamlNode[]
---@field keys fun(self: YamlNode): string[]
---@field get fun(self: YamlNode, key: string): YamlNode?

return engine
