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
---@field would_change boolean? Only with `_dry_run`.

--- The host that the script is evaluated for.
---@class Host
---@field name string Its name in the inventory.
---@field data table<string, any> What the inventory and the command line set for it.
---@field groups string[]
host = {}

--- Whether the host is in a group, directly or through a child group.
---@param group string
---@return boolean
function host:in_group(group) end

--- The value of each fact, as the operations above it leave the host.
---@param ... Fact
---@return any ...
function host:get(...) end

--- Forgets facts or families of them, or all, so that they are read again.
---@param ... Fact|table|function
function host:refresh(...) end

--- Logs in again, as a change to the login's groups needs.
function host:reconnect() end

---@class Inventory
inventory = {}

--- The hosts of a group.
---@param name string
---@return Host[]
function inventory:group(name) end

--- A host by its name.
---@param name string
---@return Host
function inventory:host(name) end

--- Every host of the inventory.
---@return Host[]
function inventory:hosts() end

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
--- Unless `max_fail` allows it, the run stops if a host fails under `serial`, or if all of them fail.
---@param name string
---@param options { hosts: string|string[]|nil, serial: any, max_fail: integer|string|nil, reload_inventory: boolean? }
---@param body function
---@return Result
---@overload fun(name: string, body: function): Result
function stage(name, options, body) end

---@class GuardTerms: CommonArguments
---@field within number?
---@field revert string?
---@field ssh_port integer?

--- A block that the host itself reverts, unless a new login confirms it in time.
---@param terms GuardTerms `within` seconds (60), a `revert` command to run after the files are back, a new `ssh_port`, and common arguments.
---@param body function
---@return Result
function guarded(terms, body) end

--- Has the host remember what the body makes, and removes what it no longer declares.
---@param name string
---@param options { adopt: boolean? }|table `adopt` takes over what was there already. It takes common arguments too.
---@param body function
---@return Result
---@overload fun(name: string, body: function): Result
function owned(name, options, body) end

--- Handles a failure on the host.
---@param body function
---@param clauses { rescue: fun(message: string)?, always: function? }
---@return Result
function try(body, clauses) end

--- Renders Jinja text, which sees what a template's file does. If it reads a secret, it gives a secret.
---@param text string
---@param data table? Further names for the template.
---@param options { trim_blocks: boolean?, lstrip_blocks: boolean?, ansible: boolean? }?
---@return string
function render_string(text, data, options) end

--- Shows a warning with its file and line, and goes on.
---@param message string
function warn(message) end

--- Stops this host.
---@param message string
function fail(message) end
