local host_paths = require "ansible.host_paths"
local paths = require "deploy.files.paths"
local put = require "ansible.modules._put"

local ESCAPES = { n = "\n", t = "\t", r = "\r", ["\\"] = "\\", ["'"] = "'", ['"'] = '"' }

--- The names in the folder, and what gives the text of one, or nil if it is no file.
---@param args table
---@param task AnsibleTask
---@return table[] entries
---@return fun(name: string): string|Secret|nil
local function source(args, task)
  if args.remote_src then
    args.src = host_paths.expand(task, args.src)
    local node = task:get(fs.lookup(args.src, { follow = true, tree = true }))
    return node.entries or task:fail(("Source (%s) is not a directory"):format(args.src)),
      function(name)
        local path = paths.join(args.src, name)
        return (task:get(facts.files.stat(path, true)) or {}).type == "file" and task:get(facts.files.content(path))
          or nil
      end
  end
  local folder = task:find("files", args.src)
  return controller.tree(folder .. "/"),
    function(name)
      local path = paths.join(folder, name)
      if (put.source_stat(path) or {}).type == "file" then
        return (args.decrypt and task:content(path) or controller.file(path)):text()
      end
    end
end

---@param args table
---@param task AnsibleTask
---@return string
local function delimiter_of(args, task)
  local text = (args.delimiter or ""):gsub("\\(.)", function(letter)
    return ESCAPES[letter] or letter:find("[%dabfvxuUN]") and task:unsupported(("`\\%s` in `delimiter`"):format(letter))
  end)
  return (text:gsub("[^\n]$", "%0\n"))
end

return ansible.module {
  summary = "Keep a file equal to those of a folder, one after another.",
  differences = put.differences,
  args = put.args {
    src = { "str", required = true },
    remote_src = { "bool", default = true },
    regexp = { "str" },
    delimiter = { "str" },
    ignore_hidden = { "bool", default = false },
    decrypt = { "bool", default = true },
  },
  run = function(args, task)
    local names, entries, read = {}, source(args, task)
    for _, entry in ipairs(entries) do
      names[#names + 1] = not (entry.path:find("/") or args.ignore_hidden and entry.path:find("^%.")) and entry.path
        or nil
    end
    table.sort(names)
    local given = { names = ansible.list(names), pattern = args.regexp }
    local parts, is_secret = {}, false
    for _, name in ipairs(args.regexp and task:jinja("names | select('search', pattern) | list", given) or names) do
      local text = read(name)
      if text and parts[1] then
        parts[#parts + 1] = (parts[#parts]:sub(-1) == "\n" and "" or "\n") .. delimiter_of(args, task)
      end
      parts[#parts + 1], is_secret = text and secret.reveal(text), is_secret or secret.is(text)
    end
    local whole = table.concat(parts)
    return put.file(args, task, { content = is_secret and secret.wrap(whole) or whole })
  end,
}
