---@meta
-- Ansible's roles in a script, and what a module for them is written with.

---@class AnsibleRoleCall: CommonArguments
---@field role string Its name or path. It is found where Ansible finds it.
---@field vars table? They win over all variables but the command line's. Their text is never Jinja.
---@field tasks_from string? A file of its `tasks` folder, in place of `main`.

---@class AnsibleArgument
---@field [1] "str"|"path"|"bool"|"int"|"float"|"mode"|"list"|"dict"|"raw"|"secret"|"data"|"unevaluated"
---@field required boolean?
---@field default any
---@field aliases string[]?
---@field choices any[]? Any other value is refused.

--- What a module does its work with.
---@class AnsibleTask
---@field call fun(self: AnsibleTask, operation: string, args: table?): table
---@field get fun(self: AnsibleTask, ...: Fact): ...
---@field get_with fun(self: AnsibleTask, common: table, ...: Fact): ...
---@field fail fun(self: AnsibleTask, message: string, fields: table?): any
---@field unsupported fun(self: AnsibleTask, what: string, advice: string?): any
---@field find fun(self: AnsibleTask, folder: string, name: string): string
---@field search fun(self: AnsibleTask, folder: string, name: string): string?
---@field content fun(self: AnsibleTask, path: string): Content
---@field render fun(self: AnsibleTask, path: string, options: table?, variables: table?): Content
---@field jinja fun(self: AnsibleTask, expression: string, variables: table?): any
---@field print fun(self: AnsibleTask, text: string|Secret)
---@field is_result_used boolean It has `register`.
---@field check_mode boolean? The keyword.

---@class AnsibleModule
---@field summary string
---@field collection string? Where Ansible has it, if not in `ansible.builtin`.
---@field differences string[]? From Ansible's.
---@field args table<string, AnsibleArgument>?
---@field free_form string? The argument that text without `name=` goes to.
---@field options string[]? The only names that are taken out of such text.
---@field any_args boolean? It takes any further argument, as `data`, which may be unknown.
---@field reads_only boolean? It never changes the host.
---@field runs_in_background boolean? It does what `poll: 0` says.
---@field facts string[]|true|(fun(args: table): string[])|nil The `ansible_facts` that it returns; true if it may set any variable.
---@field run (fun(args: table, task: AnsibleTask): table?)?
---@field import (fun(args: table, frame: any, entry: any): table)?
---@field is_own boolean?

---@class Ansible
---@field null any Null in a module's result.
ansible = {}

--- Runs one of Ansible's roles. Its handlers run as the script's own do. `role` is its name or path, `vars` wins
--- over all variables but the command line's, and `tasks_from` names a file of its `tasks` folder in place of `main`.
---@param args AnsibleRoleCall
---@return Result
function ansible.role(args) end

--- Declares a module, in `ansible/modules/NAME.lua`.
---@param definition AnsibleModule
---@return AnsibleModule
function ansible.module(definition) end

--- A list for a module's result, which stays one if it is empty.
---@param items any[]
---@return any
function ansible.list(items) end
