return fact {
  summary = "The processors: the `count` that may be used, their `model` (or false), and the set of their `flags`.",
  stable = true,
  command = function()
    return sh "unset OMP_NUM_THREADS OMP_THREAD_LIMIT; nproc && sed '/^$/q' /proc/cpuinfo"
  end,
  parse = function(out)
    local fields, flags = {}, {}
    for key, value in out.stdout:gmatch("\n([^:\n]-)%s*: ([^\n]*)") do
      fields[key] = value
    end
    for flag in (fields.flags or fields.Features or ""):gmatch("%S+") do
      flags[flag] = true
    end
    local count = tonumber(out.stdout:match("^%d+") or "") or refuse("nproc gave no number")
    return { count = count, model = fields["model name"] or fields.cpu or false, flags = flags }
  end,
}
