local source = require "deploy.packages.source"

return operation {
  summary = "Keep a repository's public key in `/etc/apk/keys`.",
  details = "It is fetched in every run, so a replaced key is followed.",
  example = [[apk.key { src = "https://nginx.org/keys/nginx_signing.rsa.pub" }]],
  subject = "src",
  args = {
    src = { "path", required = true, doc = "A URL, or a path on the host." },
    filename = {
      "string",
      default = function(args)
        return (args.src:match("[^/]*$"):gsub("%%40", "@"))
      end,
      doc = "Its name, which must be the one in the repository's signature; by default that of `src`.",
    },
    present = { "boolean", default = true, doc = "false removes it." },
  },
  prepare = function(args)
    if not args.filename:find("^[%w_][%w_.@+-]*$") then
      refuse(("%q is no name for a key; set `filename`"):format(args.filename))
    end
  end,
  observe = function(args)
    return { key = args.present and source.fact(args.src) }
  end,
  owns = "steps",
  steps = function(args, seen)
    if args.present and not source.text(args.src, seen.key):find("-----BEGIN PUBLIC KEY-----", 1, true) then
      refuse(args.src .. " holds no public key")
    end
    return source.file("/etc/apk/keys/" .. args.filename, seen.key, "give each key its own `filename`")
  end,
}
