local paths = require "deploy.files.paths"
local stat = require "ansible.modules._stat"

---@param args table
---@param task AnsibleTask
---@return string
local function local_path(args, task)
  local dest = args.dest:find("^[/~]") and args.dest or paths.join(task:jinja "playbook_dir", args.dest)
  if not args.flat then
    if ("/" .. args.src .. "/"):find("/../", 1, true) then
      task:fail(("%s would lead out of %s"):format(args.src, args.dest))
    end
    return paths.join(paths.join(dest, host.name), (args.src:gsub("^/+", "")))
  elseif dest:sub(-1) == "/" then
    return dest .. args.src:match("[^/]*$")
  elseif (controller.stat(dest) or {}).type == "directory" then
    task:fail "dest is an existing directory, use a trailing slash if you want to fetch src into that directory"
  end
  return dest
end

return ansible.module {
  summary = "Keep a file on the controller equal to one on the host.",
  differences = {
    "The copy is private if the original or its folder is, and is always checked.",
    "Two hosts or files with one `dest` are refused.",
    "The result has no checksums.",
  },
  args = {
    src = { "path", required = true },
    dest = { "str", required = true },
    flat = { "bool", default = false },
    fail_on_missing = { "bool", default = true },
    validate_checksum = { "bool", default = true },
  },
  run = function(args, task)
    if not args.fail_on_missing then
      local found = stat.try(task, facts.files.stat(args.src, true))
      if found == false or found and found.type ~= "file" then
        return { file = args.src, msg = "the remote file does not exist, not transferring, ignored" }
      end
    end
    local dest = local_path(args, task)
    task:call("files.get", { src = args.src, dest = dest })
    return { dest = dest, file = args.src }
  end,
}
