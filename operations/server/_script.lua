-- What `server.script` and `server.script_template` share.
local shell = require "operations.server.shell"

-- The acting user makes the copy, in a folder that only it can enter. The interpreter is called by name, so the
-- folder may be mounted noexec.
local RUN = [[folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT
trap 'exit 143' HUP INT TERM
file=$folder/$1 interpreter=$2 option=$3
shift 3
(umask 77; %s >"$file") || exit
unset DEPLOY_SCRIPT
[ -n "$interpreter" ] || chmod 700 "$file"
${interpreter:+"$interpreter"} ${option:+"$option"} "$file" "$@"]]

local FROM_VARIABLE = [[if [ -n "${DEPLOY_SCRIPT+set}" ]; then printf %s "$DEPLOY_SCRIPT"; else cat; fi]]

-- `_stdin` follows the script in one pipe. Only dd never reads past what it is asked for, but it may read less.
local FROM_INPUT = [[{ size=%d; left=$size
  while [ $left -gt 0 ]; do
    block=$((left < 65536 ? left : 65536)) before=$left
    dd bs=$block count=$((left / block)) 2>/dev/null
    left=$((size - $(wc -c <"$file")))
    [ $left -lt $before ] || { echo "cannot copy the script to $folder; is its disk full?" >&2; exit 1; }
  done; }]]

-- The kernel takes no variable above 128 KiB.
local LARGEST_IN_A_VARIABLE = 100 * 1000

---@param args table
---@return Command
local function command(args)
  local text = args.content:text()
  local plain = secret.reveal(text)
  local interpreter, option = plain:match("^#![ \t]*(%S+)[ \t]*([^\r\n]-)[ \t]*\r?\n")
  interpreter = interpreter or plain:find("^\127ELF") and "" or "sh"
  local is_input = #plain > LARGEST_IN_A_VARIABLE or plain:find("\0", 1, true)
  local copy = is_input and FROM_INPUT:format(#plain) or FROM_VARIABLE
  local run = sh(RUN:format(copy), args.file_name, interpreter, option or "", table.unpack(args.args or {}))
  run.label = args.commands[1]
  if is_input then
    run.stdin, run.shares_stdin = args.content, true
  else
    run.env = { DEPLOY_SCRIPT = text }
  end
  return run
end

--- `definition.prepare` sets `args.content`.
---@param definition table
---@return Operation
return function(definition)
  local prepare = definition.prepare
  definition.subject, definition.observe = "src", shell.observe
  definition.details = "Its `#!` line chooses the interpreter, by default `sh`. Only the acting user can read the "
    .. "copy, which is removed afterwards, and `/tmp` may be noexec. "
    .. "It counts as changed unless `_changed_if` or `_watch` can tell."
  definition.args.args = { "list", doc = "Its arguments." }
  for _, guard in ipairs { "creates", "removes", "unless" } do
    definition.args[guard] = shell.args[guard]
  end
  definition.prepare = function(args)
    -- Only now, so that the label shows the name as it was written.
    args.src = fs.local_path(args.src)
    prepare(args)
    args.file_name = args.src:match("[^/]*$"):gsub("%.j2$", "")
    args.commands = { table.concat({ args.file_name, table.unpack(args.args or {}) }, " ") }
  end
  definition.plan = function(args, seen)
    local planned, reason = shell.plan(args, seen)
    if planned then
      planned.run = command(args)
    end
    return planned, reason
  end
  return operation(definition)
end
