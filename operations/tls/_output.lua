-- The file that a certificate, a signing request or Diffie-Hellman parameters are written to.
local generated = require "deploy.keys.generated"
local paths = require "deploy.files.paths"
local resources = require "deploy.files.resources"

local output = {}

--- The facts about it: `found` is what `family` reads in it.
---@param args table
---@param seen table
---@param family fun(path: string): Fact
---@return table
function output.observe(args, seen, family)
  local observed, node = paths.observe(args.path, args, seen), seen.at and seen.at.target
  observed.tool = args.present and facts.server.which "openssl"
  if node and node.type == "file" then
    observed.found = family(node.path)
    observed.as_certificate = facts.tls.certificate(node.path)
    observed.as_key = seen.found and seen.found.problem and facts.tls.key(node.path)
  end
  return observed
end

--- Refuses a file whose replacement would lose a private key.
---@param args table
---@param seen table
function output.check(args, seen)
  generated.check_type(args.path, seen.at.target)
  if seen.as_certificate and seen.as_certificate.holds_key or seen.as_key and seen.as_key.public_key then
    refuse(("%s holds a private key, which would be lost; give `path` a file of its own"):format(args.path))
  end
  for _, name in ipairs { "key", "ca", "ca_key" } do
    if (seen[name .. "_file"] or {}).path == seen.at.target.path then
      refuse(("`path` and `%s` are the same file"):format(name))
    end
  end
  if not seen.tool then
    missing "openssl is not installed"
  end
end

--- Refuses to write something else over a certificate.
---@param args table
---@param seen table
function output.keep_certificate(args, seen)
  if seen.as_certificate and not seen.as_certificate.problem then
    refuse(("%s holds a certificate, which would be lost; give `path` a file of its own"):format(args.path))
  end
end

--- An authority's certificate is data, since others trust it and what it has signed.
---@param args table
---@param seen table
---@return Resource[]|false
function output.owns(args, seen)
  local node = seen.at.target
  if args.present and args.authority then
    return generated.data(node, "the authority " .. args.path)
  end
  return args.present and resources.path(node, { type = "file" })
end

return output
