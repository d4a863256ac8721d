local attributes = require "ansible.modules._attributes"
local host_paths = require "ansible.host_paths"
local paths = require "deploy.files.paths"
local put = require "ansible.modules._put"

local DEEPEST = 8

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

--- Each folder below the top gets the owner and `directory_mode`, and the top only if it is new.
---@param args table
---@param task AnsibleTask
---@param folder string On the controller.
---@param dest string
---@param depth integer How many links have led here.
local function local_folder(args, task, folder, dest, depth)
  local owned = attributes.of({ owner = args.owner, group = args.group }, task)
  local for_folders = merge(args, { mode = args.directory_mode or "", backup = false })
  local folder_mode = attributes.mode(args.directory_mode, task)
  for _, entry in ipairs(controller.tree(folder)) do
    local from, to = paths.join(folder, entry.path), paths.join(dest, entry.path)
    local found = entry.type == "link" and args.local_follow ~= false and put.source_stat(from) or entry
    if found.type == "file" then
      local_file(merge(args, { follow = false }), task, from, to)
    elseif found.type == "link" then
      local link = { path = to, target = entry.target, force = true, force_backup = false, force_full = false }
      task:call("files.link", merge(owned, link, { parents_mode = folder_mode or true }))
    elseif found.type ~= "directory" then
      task:fail(from .. " is a device, pipe or socket, which cannot be copied")
    elseif depth == DEEPEST then
      task:unsupported("a link that leads to a folder above it, in `src`", "set `local_follow: false`")
    else
      attributes.call(for_folders, task, "files.directory", { path = to, parents_mode = folder_mode or true })
      if entry.type == "link" then
        local_folder(args, task, from .. "/", to, depth + 1)
      end
    end
  end
end

--- What is copied has its source's mode, and the task's `mode` is only for the top.
---@param args table
---@param task AnsibleTask
local function host_folder(args, task)
  local top, owned = top_of(args), attributes.of({ owner = args.owner, group = args.group }, task)
  local source = task:get(fs.lookup(args.src, { follow = true, tree = true, detail = "sha256" }))
  local lookups = {}
  for index, entry in ipairs(source.entries) do
    lookups[index] = fs.lookup(paths.join(top, entry.path), { follow = true, detail = "sha256" })
  end
  local standing = lookups[1] and { task:get(table.unpack(lookups)) } or {}
  local top_mode = args.mode ~= "preserve" and attributes.mode(args.mode, task) or nil
  local making =
    { path = top, mode = top_mode or ("%o"):format(source.mode), _create_only = not top_mode and "mode" or nil }
  attributes.call(args, task, "files.directory", making)
  for index, entry in ipairs(source.entries) do
    local path, there = paths.join(top, entry.path), standing[index]
    local mode = not (there.type == entry.type and there.sha256 == entry.sha256) and ("%o"):format(entry.mode) or nil
    if entry.type == "directory" then
      task:call("files.directory", merge(owned, { path = path, mode = mode }))
    elseif entry.type == "link" and args.local_follow then
      task:unsupported "`local_follow` for a link in a folder with `remote_src`"
    elseif entry.type == "link" then
      task:call("files.link", merge(owned, { path = path, target = entry.target }))
    else
      local from = paths.join(args.src, entry.path)
      task:call("files.put", merge(owned, { dest = path, from = from, mode = mode, protect_secrets = false }))
    end
  end
end

---@param args table
---@param task AnsibleTask
---@return table fields
local function on_host(args, task)
  args.src = host_paths.expand(task, args.src)
  local source = task:get(facts.files.stat(args.src, true)) or task:fail(("Source %s not found"):format(args.src))
  if args.checksum then
    task:unsupported "`checksum` with `remote_src`"
  elseif source.type ~= "directory" then
    local fields = put.file(args, task, { from = args.src, mode = source.mode })
    return merge(fields, { src = args.src })
  end
  if args.backup or args.validate then
    task:unsupported "`backup` or `validate` for a folder with `remote_src`"
  elseif args.force or not task:get(facts.files.stat(args.dest, true)) then
    host_folder(args, task)
  end
  return { dest = args.dest, src = args.src }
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
  differences = {
    "With `remote_src`, a file that is replaced keeps its owner, and unless `src` is a folder its mode.",
    "With `remote_src`, a folder's links are also copied into a folder that exists.",
    table.unpack(put.differences),
  },
  args = put.args {
    src = { "str" },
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
