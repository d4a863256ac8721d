local command = require "ansible.modules._command"

-- The script arrives as input, so that it is on the host only while it runs.
local RUN = [[
folder=$(mktemp -d) || exit 1
trap 'rm -rf "$folder"' EXIT
cat >"$folder"/%s && chmod 700 "$folder"/%s && %s "$folder"/%s </dev/null]]

return ansible.module {
  summary = "Run a script from the controller.",
  differences = { "It runs with no terminal, so lines end in LF, and `stderr` is apart." },
  free_form = "cmd",
  options = command.options,
  args = {
    cmd = { "str", required = true },
    chdir = { "path" },
    creates = { "path" },
    removes = { "path" },
    executable = { "str" },
    decrypt = { "bool", choices = { true } },
  },
  run = function(args, task)
    local words = shlex.split(args.cmd) or task:fail "a quote in the command is not closed"
    local path = task:find("files", table.remove(words, 1) or "")
    local name = quote(path:match("[^/]*$"))
    local line = name
    for _, word in ipairs(words) do
      line = line .. " " .. quote(word)
    end
    local text = RUN:format(name, name, args.executable or "", line)
    args.input, task.label = task:content(path), task.label or ("script " .. path:match("[^/]*$"))
    return command.run(task.has_revealed and secret.wrap(text) or text, args, task)
  end,
}
