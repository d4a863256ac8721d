-- A user's own operation, written from docs/extending.md alone.
return operation {
  summary = "Keep a file's content, in a folder that exists.",
  subject = "path",
  args = {
    path = { "path", required = true, doc = "The file." },
    content = { "string", required = true, doc = "What it holds." },
    mode = { "string", doc = "Its mode, whenever it is written." },
  },
  observe = function(args)
    return { file = fs.lookup(args.path, { follow = true, detail = "content" }) }
  end,
  plan = function(args, seen)
    local file = seen.file
    if file.type and file.type ~= "file" then
      refuse(args.path .. " is not a file")
    elseif #file.missing_parents > 0 then
      missing(args.path .. " has no folder")
    elseif file.content ~= args.content then
      local kind = file.type and change.update or change.create
      return kind { target = args.path, run = fs.write { path = args.path, content = args.content, mode = args.mode } }
    end
  end,
}
