---@meta
-- What the files in `operations/` and `facts/` are written with.

---@class Argument
---@field [1] string Its type, or several joined by `|`.
---@field name string? A fact's arguments are in order, and each has a name.
---@field required boolean?
---@field default any
---@field choices any[]?
---@field doc string?

---@class Operation
---@field summary string?
---@field details string?
---@field example string?
---@field subject (string|fun(args: table): string)? The argument that the default label shows, or what gives that text.
---@field args table<string, Argument>?
---@field prepare (fun(args: table, is_left_over: boolean?): table?)?
---@field observe (fun(args: table, seen: table): table?)?
---@field read_ahead (fun(args: table): table)? What `observe` is likely to come to, which is read with its first facts.
---@field independent boolean? What it observes, and what it creates, needs no service to be up.
---@field exists (fun(args: table, seen: table): any)?
---@field plan (fun(args: table, seen: table): Change|Change[]|nil, string?)?
---@field steps (fun(args: table, seen: table): Step|Step[]|nil, string?)?
---@field compare (fun(args: table, before: table, after: table): Change[]?)?
---@field recheck (fun(args: table, seen: table, earlier: LaterCall[]): Recheck?)? For a step that is right after commands.
---@field remember (fun(args: table, seen: table, before: table?): any)? What the `fs.memo` that it observes is to hold.
---@field results table<string, fun(args: table, seen: table, out: Output?): any>? The fields that it adds to its result.
---@field fetches (fun(args: table): string, string)? The file on the host that it fetches, and the copy's path.
---@field owns (fun(args: table, seen: table): Resource|Resource[]|false|nil)|"steps"|nil What an `owned` block may remove later.
---@field after string[]? For a removal, the kinds whose removals come first even if they are older.

---@class Resource
---@field kind string Names the file in `owned/` that removes it.
---@field id string|Secret Tells it from others of its kind.
---@field label string? What people see; by default the id.
---@field exists any Whether the host has it now.
---@field implied boolean? The call only needs it, as a file does its folder.
---@field args table? What its removal needs to know.
---@field found table|false|nil Further `args` that come from the host.
---@field replaces string|false|nil The id of one that the call turns into this.

---@class FactDefinition
---@field summary string?
---@field details string?
---@field example string?
---@field returns string? The LuaCATS type of its value.
---@field args Argument[]?
---@field requires string|string[]|nil
---@field command (fun(...: any): Command)?
---@field success_codes integer[]?
---@field batch boolean?
---@field preview (fun(...: any): Command)?
---@field from (fun(...: any): Fact|table)?
---@field parse fun(out: any, ...: any): any
---@field paths string[]|(fun(...: any): string[])|nil
---@field foresee (fun(old: any, node: Node, ...: any): any)?
---@field foresee_about (fun(old: any, ...: any): string[]?)? `foresee` gets only the paths that hold one of these.
---@field stable boolean?
---@field volatile boolean?
---@field fickle boolean?
---@field ["private"] boolean?
---@field large boolean?
---@field costly boolean? It takes long to read, so it is read again only when it is needed.
---@field per_user boolean?

---@class Step

---@class Unknown

---@class Command
---@field [integer] any
---@field script string?
---@field label string?
---@field env table<string, any>?
---@field stdin any
---@field chdir string?
---@field success_codes integer[]?
---@field conflict_code integer?
---@field timeout number?
---@field detach boolean?
---@field writes string[]?
---@field revert string? Shell text with which a guarded block takes back what it changes outside `writes`.
---@field work table<string, string>?
---@field undo boolean?
---@field shares_stdin boolean? The call's `_stdin` follows its own `stdin`.
---@field retry { when: (fun(out: Output): string|false|nil), timeout: number?, interval: number? }?
---@field reconnect { delay: number?, interval: number?, timeout: number? }?

---@class Change
---@field target string?
---@field before any
---@field after any
---@field reason string|false|nil
---@field run table?
---@field expect table?
---@field leaves table?
---@field stale any
---@field maybe string|false|nil
---@field if_undone string? Advice with which to refuse the run, if a later line would undo the change.
---@field surely boolean?
---@field watch boolean?
---@field changed_if (fun(out: Output): any)?
---@field verify fun(seen: table, out: Output)?
---@field recheck Recheck|Recheck[]|false|nil
---@field precondition Command|false|nil Fails if the steps that travel ahead of it have spoilt what it was planned on.
---@field postcondition Command|false|nil Succeeds only if the step has worked, so that the host can go on to the next.
---@field login boolean?

--- Asks for a change to be checked again at the end of its batch or of the run.
---@class Recheck
---@field fact Fact
---@field after number? How many seconds old the change must be.
---@field check fun(now: any, first: any, later: LaterCall[]): Finding?
---@field memo Fact? An `fs.memo`, which a finding may set and the change deletes.
---@field settle { seconds: number, name: string, needs: string[]? }|false|nil The watch that the engine may take over.

---@class LaterCall
---@field operation string
---@field args table
---@field commands string[]

---@class Finding
---@field error string?
---@field warning string?
---@field output string?
---@field command string?
---@field remember boolean?

--- What `fs.lookup` gives. Where nothing exists, `type` and the fields after it are nil.
---@class Node
---@field path string
---@field missing_parents string[]?
---@field above { uid: any, gid: any, mode: integer }? Where nothing exists, the nearest folder that does.
---@field blocked_by string?
---@field foreign_link string?
---@field foreign_group boolean? The acting user is not root, nor in its group, or where nothing exists in that of `above`.
---@field umask integer
---@field type "file"|"directory"|"link"|"special file"|nil
---@field uid any
---@field gid any
---@field user string?
---@field group string?
---@field mode integer?
---@field size any
---@field mtime any
---@field inode string?
---@field links integer? How many names it has.
---@field ["private"] boolean? A secret was written to it. It needs `detail`.
---@field is_new boolean? It exists only in the plan.
---@field target string?
---@field sha256 string?
---@field content string?
---@field entries Node[]?
---@field unlike integer[]?
---@field owners { uid: any, gid: any }[]?

---@param definition Operation
---@return Operation
function operation(definition) end

---@param definition FactDefinition
---@return FactDefinition
function fact(definition) end

---@param operation string|Operation
---@param args table?
---@return Step
function step(operation, args) end

---@type table<"create"|"update"|"replace"|"delete"|"run", fun(fields: Change): Change>
change = {}

---@param script string
---@param ... any
---@return Command
function sh(script, ...) end

---@param word string
---@return string
function quote(word) end

---@return Unknown
function unknown() end

---@param value any
---@return boolean
function is_unknown(value) end

--- Fails the operation. In `prepare`, it refuses the run.
---@param message string
---@return any
function refuse(message) end

--- Fails the operation for a precondition, unless an earlier command may supply it.
---@param message string
---@return any
function missing(message) end

---@param path string
---@param data table?
---@param options { trim_blocks: boolean?, lstrip_blocks: boolean?, ansible: boolean? }?
---@return Content
function render_template(path, data, options) end

--- For a front end that reads its calls from a document. It may change in any release.
---@param data { operation: string, args: table?, source: string, callers: string[]?, waits_on: string?, is_conditional: boolean?, lacks_arguments: boolean? }
---@return Result
function call_from_data(data) end

everything = "everything"

--- Gives the items that have this key, and their positions or names.
---@alias Finder fun(all: table, key: any): any[], any[]

--- For a long list in a fact, which these do not copy into Lua. None alters the list that it gets.
---@class Lists
---@field finder fun(key_of: (fun(item: any): any)?): Finder
---@field with fun(list: any[], items: any[], position: integer?): any[]
---@field without fun(list: any[], items: any[]): any[]
lists = {}

---@class Files
---@field memo fun(key: string): Fact
---@field login fun(): Fact The SSH login's `user` and `keys`, or false.
---@field lookup fun(path: string, options: { follow: boolean?, detail: string?, tree: boolean?, like: table[]? }?): Fact
---@field local_path fun(path: string): string
---@field content fun(text: any): Content
---@field mode fun(text: string, mode: integer, is_directory: boolean): integer?
---@field write fun(fields: table): table
---@field directory fun(fields: table): table
---@field link fun(fields: table): table
---@field hard_link fun(fields: table): table
---@field attributes fun(fields: table): table
---@field touch fun(fields: table): table
---@field remove fun(fields: table): table
---@field move fun(fields: table): table
---@field fetch fun(fields: table): table
---@field split_lines fun(text: string, wanted: table?): table Use `split` of `deploy.files.edit`.
---@field find_member fun(text: string, open: integer, name: string|integer): table Use `files.json`.
---@field check_json fun(text: string) Raises what `json.decode` would.
fs = {}
