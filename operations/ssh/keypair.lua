local folder = require "operations.ssh._folder"
local generated = require "deploy.keys.generated"
local owner = require "deploy.files.owner"
local parse = require "deploy.accounts.authorized_key"
local paths = require "deploy.files.paths"
local private_key = require "deploy.keys.private_key"

---@type KeyTool
local tool = {
  program = "ssh-keygen",
  usual_type = "ed25519",
  fact = function(path)
    return facts.ssh.key(path)
  end,
  command = function(kind, bits, args)
    local line = "ssh-keygen -q -t " .. kind .. (bits and " -b " .. bits or "")
    return { script = line .. [[ -N '' -C "$1" -f new]], label = line, args.comment or "" }
  end,
}

---@param args table
---@param seen table
---@return table
local function observe(args, seen)
  local observed = private_key.observe(tool, args, seen)
  observed.public = paths.look(args.path .. ".pub", args.present and "content" or nil)
  return observed
end

--- The file's line, or "" if it has several.
---@param node Node
---@return string
local function only_line(node)
  return (node.content or ""):match("^([^\r\n]*)%s*$") or ""
end

--- The line that the public file is to hold. One that has the right key keeps its comment, unless another is given.
---@param args table
---@param seen table
---@return string?
local function public_line(args, seen)
  if not seen.key or type(seen.key.public_key) ~= "string" then
    return nil
  end
  local line = only_line(seen.public.target)
  local entry = parse(line)
  if entry and entry.key == seen.key.public_key and entry.options == "" and not args.comment then
    return line
  end
  local comment = args.comment or seen.key.comment
  return seen.key.public_key .. (comment ~= "" and " " .. comment or "")
end

local private = operation {
  observe = observe,
  plan = function(args, seen)
    generated.check_type(args.path .. ".pub", seen.public.target)
    return private_key.plan(tool, args, seen)
  end,
}

local public = operation {
  observe = observe,
  plan = function(args, seen)
    local path, key, node = args.path .. ".pub", seen.at.target, seen.public.target
    if not args.present then
      return paths.remove(path, seen.public.entry, "file", { force = false })
    end
    local line = public_line(args, seen)
    if line and line == only_line(node) then
      return paths.adjust(path, node, owner.ids(args, seen.owner), seen)
    end
    -- A plan has no text for the public part of a new key, so this is a command, which shows no diff.
    local command = { script = "cat >new", stdin = line and line .. "\n", label = "write the public key" }
    local file = { user = key.uid, group = key.gid, mode = not node.type and "644" or nil, create_remote_dir = true }
    local made = generated.change(path, seen.public, file, seen, command)
    made.after.public_key = line or unknown()
    return (node.type and change.update or change.create)(made)
  end,
}

return operation {
  summary = "Keep an SSH key, which is made on the host and never leaves it, and its public key beside it.",
  details = "It has no passphrase. A key that is there is kept: one of another `type` or size, one with a passphrase "
    .. "or a damaged file is an error unless `force` is set. `PATH.pub` is written again if it does not match. "
    .. "The result's `public_key` is its line, as `server.user_authorized_keys` and `ssh.known_host` take it. "
    .. "A plan that makes the key ends where the script reads that. The host needs ssh-keygen.",
  example = [[ssh.keypair { path = "/root/.ssh/id_ed25519", comment = "backups" }]],
  subject = "path",
  args = private_key.args(tool, {
    comment = { "string", doc = "The public key's comment." },
    group = { "string|integer", doc = "The group, by name or id. A new key of a named `user` has that user's." },
    mode = {
      "mode",
      default = "600",
      doc = "Of the private key. ssh refuses a key of its user's that others can read.",
    },
  }),
  prepare = function(args)
    private_key.check(args)
    if (args.comment or ""):find("%c") then
      refuse("`comment` must be one line")
    elseif args.path:find("%.pub$") then
      refuse("`path` is the private key, so leave out .pub")
    end
  end,
  observe = observe,
  owns = private_key.owns,
  steps = function(args, seen)
    if not args.present then
      return { step(private, args), step(public, args) }
    end
    args = folder.with_group(args, seen.at.target, seen.owner.user)
    return { step(folder.operation, args), step(private, args), step(public, args) }
  end,
  results = {
    public_key = public_line,
    fingerprint = function(_, seen)
      return seen.key and seen.key.fingerprint or nil
    end,
  },
}
