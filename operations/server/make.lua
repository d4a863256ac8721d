-- make itself exits with 0, 1 or 2.
local UP_TO_DATE = 99
local SCRIPT = ([["$@" -q >/dev/null 2>&1 && exit %d
exec "$@"]]):format(UP_TO_DATE)

return operation {
  summary = "Run make, unless it says that the targets are up to date.",
  details = "A plan does not ask it, since a makefile can run commands even then.",
  example = [[server.make { path = "/srv/tool", targets = "install", variables = { "PREFIX=/opt/tool" } }]],
  subject = "path",
  args = {
    path = { "path", required = true, doc = "The folder to run it in." },
    targets = { "list", doc = "By default the makefile's first." },
    variables = { "list", doc = "Each as `NAME=VALUE`." },
    file = { "string", doc = "The makefile, if it has no usual name." },
    jobs = { "integer", doc = "How many commands may run at once." },
    program = { "string", default = "make", doc = "Such as `gmake`." },
  },
  prepare = function(args)
    if args.jobs and args.jobs < 1 then
      refuse("`jobs` must be 1 or more")
    end
  end,
  plan = function(args)
    local words = { args.program }
    for _, more in ipairs {
      args.jobs and { "-j", args.jobs } or {},
      args.file and { "-f", args.file } or {},
      args.targets or {},
      args.variables or {},
    } do
      for _, word in ipairs(more) do
        words[#words + 1] = tostring(word)
      end
    end
    local run = sh(SCRIPT, table.unpack(words))
    run.label, run.chdir, run.success_codes = table.concat(words, " "), args.path, { 0, UP_TO_DATE }
    return change.run {
      target = ("%s in %s"):format(run.label, args.path),
      run = run,
      changed_if = function(out)
        return out.exit_code ~= UP_TO_DATE
      end,
    }
  end,
}
