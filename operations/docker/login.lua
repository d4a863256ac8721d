local shared = require "deploy.containers.operations"

return operation {
  summary = "Keep the acting user logged in to a registry.",
  details = "The login is kept in `~/.docker/config.json`, for Podman too, whose own file does not outlast a reboot. "
    .. "An equal one is `skipped`; one that a credential helper holds cannot be compared, and is made every time.",
  example = [[docker.login { server = "registry.example", username = "ci", password = secret.env "REGISTRY_TOKEN" }]],
  subject = "server",
  args = shared.args {
    server = shared.server,
    username = { "string", required = true, doc = "Who to log in as." },
    password = { "secret", required = true, doc = "The password or token. Space and line ends around it are dropped." },
    force = { "boolean", default = false, doc = "Log in every time, which checks that the registry accepts it." },
  },
  prepare = shared.check_server,
  observe = function()
    return { logins = facts.docker.logins() }
  end,
  plan = function(args, seen)
    -- The engines drop a line's end, and some versions of Docker any space around it.
    local old, password = seen.logins[args.server], secret.reveal(args.password):match("^%s*(.-)%s*$")
    if password == "" or password:find("[\r\n]") then
      refuse("`password` must be one line that is not empty")
    end
    local new = args.username .. ":" .. password
    local is_equal = secret.is(old) and secret.reveal(old) == new
    if is_equal and not args.force then
      return nil, "it has that login"
    end
    local run = shared.with_logins(args, "login", "--username=" .. args.username, "--password-stdin", args.server)
    run.stdin = secret.wrap(password)
    local fields = { target = "the login to " .. args.server, run = run, stale = shared.logins_folder() }
    if is_equal or old == true then
      fields.watch = is_equal
      return change.run(fields)
    end
    fields.after = { username = args.username }
    return change[old and "update" or "create"](fields)
  end,
}
