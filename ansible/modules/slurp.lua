return ansible.module {
  summary = "Read a file on the host, as Base64.",
  args = { src = { "path", required = true, aliases = { "path" } } },
  reads_only = true,
  run = function(args, task)
    local content = task:get(facts.files.content(args.src)) or task:fail("File not found: " .. args.src)
    return { content = base64.encode(content), encoding = "base64", source = args.src }
  end,
}
