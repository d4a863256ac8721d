-- Keeping a private key that is made on the host, for TLS and for SSH.
local generated = require "deploy.keys.generated"
local paths = require "deploy.files.paths"

local private_key = {}

local OWNER_ONLY, FOR_OTHERS = tonumber("600", 8), tonumber("007", 8)
local USUAL_BITS = { rsa = 3072, ecdsa = 256 }

---@class KeyTool
---@field program string
---@field usual_type string
---@field fact fun(path: string): Fact The key's `type`, `bits` and `public_key`, or its `problem`.
---@field command fun(kind: string, bits: integer?, args: table): Command It writes a key to the file `new`.

---@param tool KeyTool
---@param own table<string, Argument>
---@return table<string, Argument>
function private_key.args(tool, own)
  return paths.args(merge({
    path = { "path", required = true, doc = "The private key. A symbolic link is followed." },
    type = {
      "string",
      choices = { "ecdsa", "ed25519", "rsa" },
      doc = ("Without it, a new key is %s, and one of any type is kept."):format(tool.usual_type),
    },
    bits = { "integer", doc = "With `type`: 2048 to 16384 for rsa, by default 3072; 256, 384 or 521 for ecdsa." },
    present = { "boolean", default = true, doc = "false removes it." },
    force = {
      "boolean",
      default = false,
      doc = "Replace a key of another type or size, or a file that is no usable key. A key that fits is kept.",
    },
    if_other = {
      "string",
      default = "fail",
      choices = { "fail", "keep", "replace" },
      doc = "What becomes of a usable key of another type or size. Unlike `force`, it never replaces a damaged one.",
    },
    renew = { "boolean", default = false, doc = "Make a new key on every run, whatever is there." },
  }, own))
end

---@param args table
function private_key.check(args)
  local bits = args.bits
  if bits and not USUAL_BITS[args.type or ""] then
    refuse('`bits` needs `type = "rsa"` or `type = "ecdsa"`')
  elseif bits and args.type == "rsa" and (bits < 2048 or bits > 16384 or bits % 8 ~= 0) then
    refuse("`bits` of an rsa key is a multiple of 8 from 2048 to 16384, such as 3072")
  elseif bits and args.type == "ecdsa" and bits ~= 256 and bits ~= 384 and bits ~= 521 then
    refuse("`bits` of an ecdsa key is 256, 384 or 521")
  elseif args.mode and fs.mode(args.mode, OWNER_ONLY, false) & FOR_OTHERS ~= 0 then
    refuse("`mode` would open a private key to all users; name those who need it with `user` or `group`")
  end
end

---@param tool KeyTool
---@param args table
---@param seen table
---@return table
function private_key.observe(tool, args, seen)
  local observed, node = paths.observe(args.path, args, seen), seen.at and seen.at.target
  observed.tool = args.present and facts.server.which(tool.program)
  observed.key = node and node.type == "file" and tool.fact(node.path)
  return observed
end

--- The arguments with the mode that the key is to have. A group keeps what it has on a key that is closed to others.
---@param args table
---@param node Node
---@return table
local function with_mode(args, node)
  local is_closed = node.mode and node.mode & FOR_OTHERS == 0
  local start = is_closed and node.mode or OWNER_ONLY
  local mode = assert(fs.mode(args.mode or args.group and "g+r" or "o=", start, false))
  return merge(args, { mode = ("%03o"):format(mode & ~FOR_OTHERS) })
end

---@param kind string
---@param bits integer?
---@return string
local function describe(kind, bits)
  return bits and ("%s of %d bits"):format(kind, bits) or kind
end

--- Why the file is not the key that is asked for, as the end of a sentence.
---@param args table
---@param key table
---@return string?
local function fault_in(args, key)
  local is_other = args.type and args.type ~= key.type or args.bits and args.bits ~= key.bits
  return key.problem
    or is_other and args.if_other ~= "keep" and ("is %s, not %s"):format(
      describe(key.type, key.bits),
      describe(args.type, args.bits)
    )
    or args.renew and "is to be renewed"
    or nil
end

---@param tool KeyTool
---@param args table
---@param seen table
---@return Change?
---@return string? reason
function private_key.plan(tool, args, seen)
  if not args.present then
    return paths.remove(args.path, seen.at.entry, "file", { force = false })
  end
  local at, node = seen.at, seen.at.target
  generated.check_type(args.path, node)
  args = with_mode(args, node)
  local fault = seen.key and fault_in(args, seen.key)
  if node.type and not fault then
    return generated.adjust(args.path, args, seen, tool.fact(node.path), seen.key)
  elseif fault and not (args.force or args.renew or args.if_other == "replace" and not seen.key.problem) then
    refuse(("%s %s; `force = true` moves it aside and makes a new key"):format(args.path, fault))
  elseif not seen.tool then
    missing(tool.program .. " is not installed")
  elseif fault then
    paths.check_links(node)
    at = { entry = at.entry, target = { path = node.path, umask = node.umask } }
    args.user, args.group = args.user or node.uid, args.group or node.gid
  end
  local kind = args.type or tool.usual_type
  local bits = args.bits or USUAL_BITS[kind]
  local made = generated.change(args.path, at, args, seen, tool.command(kind, bits, args))
  made.after.key = describe(kind, bits)
  made.expect = { [tool.fact(node.path)] = { type = kind, bits = bits, public_key = unknown() } }
  if not fault then
    return (args.renew and change.run or change.create)(made)
  end
  made.run = { paths.move_aside(node, args), table.unpack(made.run or {}) }
  made.reason, made.before =
    "it " .. fault, { key = seen.key.type and describe(seen.key.type, seen.key.bits) or "unusable" }
  return (args.renew and change.run or change.replace)(made)
end

--- A key cannot be made again, and much may rest on it, so a block that drops it only reports it.
---@param args table
---@param seen table
---@return Resource[]|false
function private_key.owns(args, seen)
  return args.present and generated.data(seen.at.target, "the private key " .. args.path)
end

return private_key
