return fact {
  summary = 'What was chosen for a dnf module: its `state`, "enabled" or "disabled", and its `stream`; or false.',
  returns = "{ state: string, stream: string? }|false",
  args = { { "string", name = "module", required = true, doc = "Its name." } },
  from = function(module)
    return facts.files.content(("/etc/dnf/modules.d/%s.module"):format(module))
  end,
  parse = function(text)
    local fields = {}
    for key, value in (text or ""):gmatch("(%l+) *= *(%S+)") do
      fields[key] = value
    end
    return fields.state and { state = fields.state, stream = fields.stream } or false
  end,
}
