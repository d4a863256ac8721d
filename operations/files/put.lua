local upload = require "operations.files._upload"

return upload {
  summary = "Keep a file equal to one on the controller, or to the given text.",
  details = "A symbolic link at `dest` is followed. The file is swapped in whole, or not at all.",
  example = [[files.put { src = "motd", dest = "/etc/motd", mode = "644" }]],
  args = {
    src = { "local_path", doc = "The file on the controller." },
    content = { "content", doc = "The text, in place of `src`." },
    mode = { "mode|boolean", doc = 'Such as "644" or "u=rw,go=r"; `true` copies the mode of `src`.' },
    mtime = { "integer", doc = "Its time of modification, in seconds since 1970." },
  },
  prepare = function(args)
    if (args.src == nil) == (args.content == nil) then
      refuse("files.put needs either `src` or `content`; a nil value counts as missing")
    elseif args.mode == true and not args.src then
      refuse("`mode = true` copies the mode of `src`, and there is none")
    end
    args.content = args.src and controller.file(args.src) or fs.content(args.content)
    args.file_name = args.src and args.src:match("[^/]*$")
    if args.mode == true then
      args.mode = assert(controller.stat(args.src)).mode
    end
  end,
}
