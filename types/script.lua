---@meta
-- What a script sees besides operations, facts and the helpers.

--- The name of something to read from a host.
---@class Fact

---@class Handler

---@class CommonArguments

---@class Output
---@field stdout string
---@field stderr string
---@field exit_code integer

---@class Result
---@field status "executed-changed"|"executed-unchanged"|"skipped"|"failed"
---@field changed boolean
---@field executed boolean
---@field failed boolean
---@field stdout string
---@field stderr string
---@field exit_code integer?
---@field error string?

---@class Host
---@field name string
---@field data table<string, any>
---@field groups string[]
---@field in_group fun(self: Host, group: string): boolean
---@field get fun(self: Host, ...: Fact): ...: any
---@field refresh fun(self: Host, ...: any)
---@field reconnect fun(self: Host)
host = {}

---@class Inventory
---@field group fun(self: Inventory, name: string): Host[]
---@field host fun(self: Inventory, name: string): Host
---@field hosts fun(self: Inventory): Host[]
inventory = {}

---@class Facts
facts = {}

--- Sets common arguments for a block.
---@param common CommonArguments
---@param body function
---@return Result
function with(common, body) end

--- Declares a part of a deploy that is called as an operation is. A value comes from the call, then from
--- `host.data.<role>`, then from the default.
---@param definition { name: string?, summary: string?, details: string?, example: string?, args: table<string, Argument>?, run: fun(args: table) }
---@return fun(args: table?): Result
function role(definition) end

--- Declares work that runs once, at the end of the stage or script, if an operation with `_notify` changed something.
---@param name string
---@param body function
---@return Handler
function handler(name, body) end

--- Runs the handlers that are owed, now.
function flush_handlers() end

--- A part that starts when all hosts have finished what is above it, and may take them a few at a time.
---@param name string
---@param options { hosts: string|string[]|nil, serial: any, max_fail: integer|string|nil, reload_inventory: boolean? }
---@param body function
---@return Result
---@overload fun(name: string, body: function): Result
function stage(name, options, body) end

--- A block that the host itself reverts, unless a new login confirms it in time.
---@param terms { within: number?, revert: string?, ssh_port: integer? }
---@param body function
---@return Result
function guarded(terms, body) end

--- Handles a failure on the host.
---@param body function
---@param clauses { rescue: fun(message: string)?, always: function? }
---@return Result
function try(body, clauses) end

--- Stops this host.
---@param message string
function fail(message) end
