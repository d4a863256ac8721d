return fact {
  summary = "What a command prints, without the newlines at its end. Any exit code but 0 is an error.",
  details = "It runs in a plan too, so it must only read. It is run again after any change.",
  args = { { "string", name = "line", required = true, doc = "Shell text." } },
  volatile = true,
  command = function(line)
    return sh(line)
  end,
  parse = function(out)
    local last = #out.stdout
    while out.stdout:byte(last) == 10 do
      last = last - 1
    end
    return out.stdout:sub(1, last)
  end,
}
