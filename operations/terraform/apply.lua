local command = require "deploy.tools.terraform"

---@param args table
---@return table
local function observe(args)
  return { plan = facts.terraform.plan(args) }
end

local init = operation {
  observe = observe,
  plan = function(args, seen)
    if seen.plan.needs_init then
      local run = command([["$program" init -no-color]], args)
      return change.create { target = args.dir .. "/.terraform", run = run, stale = facts.terraform.plan }
    end
  end,
}

local apply = operation {
  observe = observe,
  plan = function(args, seen)
    local changes = {}
    for index, planned in ipairs(seen.plan.changes or missing(args.dir .. " is not initialised")) do
      local function side(value)
        return (type(value) ~= "table" or next(value)) and value or nil
      end
      changes[index] =
        change[planned.action] { target = planned.address, before = side(planned.before), after = side(planned.after) }
    end
    if changes[1] then
      changes[1].run = command([["$program" apply -no-color -auto-approve "$@"]], args)
    end
    return changes
  end,
}

return operation {
  summary = "Keep what a Terraform or OpenTofu folder describes applied. Run it on `@local`.",
  details = "Its plan is the tool's own, with sensitive values hidden, and it runs `init` when that is needed. "
    .. "It plans again after applying, so a configuration that always has changes, "
    .. "such as one with `timestamp()`, fails.",
  example = [[stage("provision", { hosts = "@local", reload_inventory = true }, function()
  terraform.apply { dir = "infra", vars = { web_count = 3 } }
end)]],
  args = {
    dir = { "local_path", default = ".", doc = "The folder with the configuration." },
    vars = { "table", doc = "Input variables. They travel in the environment, so they may be secrets." },
    var_files = { "list", doc = "Files of variables, from that folder." },
    targets = { "list", doc = "Only these resources." },
    workspace = { "string", doc = "A workspace that exists." },
    present = { "boolean", default = true, doc = "false destroys it all." },
    program = { "string", doc = "By default `$DEPLOY_TERRAFORM`, else `tofu`, else `terraform`." },
  },
  steps = function(args)
    return { step(init, args), step(apply, args) }
  end,
}
