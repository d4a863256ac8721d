local attributes = require "ansible.modules._attributes"
local paths = require "deploy.files.paths"
local put = require "ansible.modules._put"

local DEEPEST = 40

--- Where the top of a folder goes. Without a last slash, it keeps its name.
---@param args table
---@return string
local function top_of(args)
  return args.src:sub(-1) == "/" and args.dest or paths.join(args.dest, args.src:match("[^/]*$"))
end

---@param args table
---@param task AnsibleTask
---@param path string On the controller.
---@param dest string?
---@return table fields
local function local_file(args, task, path, dest)
  local content = args.decrypt and task:content(path) or controller.file(path)
  if args.checksum and args.checksum ~= secret.reveal(hash.sha1(content:text())) then
    task:fail "Copied file does not match the expected checksum. Transfer failed."
  end
  local mode = args.mode == "preserve" and assert(put.source_stat(path)).mode or nil
  return put.file(args, task, { content = content, file_name = path:match("[^/]*$"), mode = mode, dest = dest })
end

--- Only a folder with no file below it gets its owner and mode again once it exists.
---@param args table
---@param task AnsibleTask
---@param folder string On the controller.
---@param dest string
---@param depth integer How many links have led here.
---@return boolean has_files
local function local_folder(args, task, folder, dest, depth)
  local entries, has_files = controller.tree(folder), {}
  local function note_file(name)
    while name do
      has_files[name], name = true, name:match("^(.*)/") or name ~= "" and ""
    end
  end
  local others = {}
  for _, entry in ipairs(entries) do
    local from, to = paths.join(folder, entry.path), paths.join(dest, entry.path)
    local found = entry.type == "link" and args.local_follow ~= false and put.source_stat(from) or entry
    if found.type == "file" then
      local_file(merge(args, { follow = false }), task, from, to)
      note_file(entry.path)
    elseif found.type == "directory" and entry.type == "link" then
      if depth == DEEPEST then
        task:unsupported("a link that leads to a folder above it, in `src`", "set `local_follow: false`")
      elseif local_folder(args, task, from .. "/", to, depth + 1) then
        note_file(entry.path)
      end
    elseif found.type == "other" then
      task:fail(from .. " is a device, pipe or socket, which cannot be copied")
    else
      others[#others + 1] = entry
    end
  end
  if depth > 0 or args.src:sub(-1) ~= "/" then
    table.insert(others, 1, { path = "", type = "directory" })
  end
  for _, entry in ipairs(others) do
    local path = entry.path == "" and dest or paths.join(dest, entry.path)
    local call = attributes.of({ owner = args.owner, group = args.group }, task, { path = path })
    if entry.type == "link" then
      local replacing = { target = entry.target, force = true, force_backup = false, force_full = false }
      task:call("files.link", merge(call, replacing))
    elseif not has_files[entry.path] then
      task:call(
        "files.directory",
        merge(call, { mode = args.directory_mode, parents_mode = args.directory_mode or true })
      )
    end
  end
  return has_files[""] == true
end

---@param args table
---@param task AnsibleTask
---@return table fields
local function on_host(args, task)
  local source = task:get(facts.files.stat(args.src, true)) or task:fail(("Source %s not found"):format(args.src))
  if args.checksum then
    task:unsupported "`checksum` with `remote_src`"
  elseif source.type ~= "directory" then
    local fields = put.file(args, task, { from = args.src, mode = source.mode })
    return merge(fields, { src = args.src })
  end
  return task:unsupported "a folder as `src` with `remote_src`"
end

--- A mapping or a list is written as JSON.
---@param content Data
---@param task AnsibleTask
---@return string|Secret
local function text_of(content, task)
  local is_nested = content.kind == "map" or content.kind == "list"
  return task:jinja(is_nested and "value | to_json" or "value | string", { value = content })
end

return ansible.module {
  summary = "Keep a file or folder equal to one on the controller or the host, or a file equal to some text.",
  differences = put.differences,
  args = put.args {
    src = { "path" },
    content = { "data" },
    remote_src = { "bool", default = false },
    force = { "bool", default = true },
    follow = { "bool", default = false },
    local_follow = { "bool" },
    directory_mode = { "mode" },
    decrypt = { "bool", default = true },
    checksum = { "str" },
  },
  run = function(args, task)
    args.src = args.src ~= "" and args.src or nil
    if (args.src == nil) == (args.content == nil) then
      task:fail(args.src and "src and content are mutually exclusive" or "src (or content) is required")
    elseif args.content and args.dest:sub(-1) == "/" then
      task:fail "can not use content with a dir as dest"
    elseif args.content then
      return put.file(args, task, { content = text_of(args.content, task) })
    elseif args.remote_src then
      return on_host(args, task)
    end
    local path = task:search("files", args.src) or task:fail(("Could not find or access '%s'"):format(args.src))
    if assert(put.source_stat(path)).type ~= "directory" then
      return local_file(args, task, path)
    end
    local_folder(args, task, path .. "/", top_of(args), 0)
    return { dest = paths.join(args.dest, ""), src = path }
  end,
}
