local upload = require "operations.files._upload"

return upload {
  summary = "Keep a file equal to one on the controller, or to the given text.",
  details = "A symbolic link at `dest` is followed. The file is swapped in whole, or not at all.",
  example = [[files.put { src = "motd", dest = "/etc/motd", mode = "644" }]],
  args = {
    src = { "local_path", doc = "The file on the controller." },
    content = { "content", doc = "The text, in place of `src`." },
    from = { "path", doc = "A file on the host, in place of `src`." },
    file_name = { "string", doc = "Its name if `dest` is a folder; by default that of `src` or `from`." },
    mode = { "mode|boolean", doc = 'Such as "644" or "u=rw,go=r"; `true` copies the mode of `src`.' },
    mtime = { "integer", doc = "Its time of modification, in seconds since 1970." },
  },
  prepare = function(args)
    if args.from and (args.src or args.content) then
      refuse("files.put takes `from` only in place of `src` and `content`")
    elseif not args.from and (args.src == nil) == (args.content == nil) then
      refuse("files.put needs either `src` or `content`; a nil value counts as missing")
    elseif args.mode == true and not args.src then
      refuse("`mode = true` copies the mode of `src`, and there is none")
    end
    args.content = args.src and controller.file(args.src) or args.content and fs.content(args.content)
    args.file_name = args.file_name or (args.src or args.from or ""):match("[^/]+$")
    if args.mode == true then
      args.mode = assert(controller.stat(args.src)).mode
    end
  end,
}
