local batch = require "deploy.commands.batch"

return fact {
  summary = "A runit service: whether it is `supervised`, `running`, and `wanted` up.",
  args = { { "path", name = "path", required = true, doc = "Its folder, such as `/etc/service/nginx`." } },
  requires = "sv",
  batch = true,
  -- sv's exit code counts the services that it could not ask.
  success_codes = {},
  command = batch([[for path; do sv status "$path" 2>&1 | head -n 1; done]]),
  parse = function(out)
    local services = {}
    for line in out.stdout:gmatch("[^\n]+") do
      -- What follows a semicolon is about its log service.
      local own = line:match("^(.-); %l+: log: ") or line
      local state = own:match("^%l+")
      local supervised = state == "run" or state == "down" or state == "finish"
      if not supervised and not regex.test("runsv not running|file does not exist", own) then
        refuse(own)
      end
      local wanted = state == "run" and not own:find("want down") or own:find("want up") ~= nil or state == "finish"
      services[#services + 1] = { supervised = supervised, running = state == "run", wanted = wanted }
    end
    return services
  end,
}
