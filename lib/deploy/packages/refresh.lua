-- Refreshing a package manager's index. It is an action, and a change only if the index's content differs.
local transaction = require "deploy.packages.transaction"

local index = {}

local STAMP = [[mkdir -p "${1%/*}" && echo "format=1 time=$(date +%s) sources=$2" >"$1"]]

--- The same for as long as the sources hold the same bytes.
---@param nodes Node[]
---@return string
local function digest(nodes)
  local parts = {}
  for _, node in ipairs(nodes) do
    for _, file in ipairs(node.entries or { node }) do
      parts[#parts + 1] = file.type and ("%s %s"):format(file.path, file.sha256 or file.target) or nil
    end
  end
  return hash.sha256(table.concat(parts, "\n"))
end

local refresh = operation {
  observe = function(args)
    return { index = args.manager.facts.index() }
  end,
  plan = function(args)
    local manager = args.manager
    if args.recent then
      return nil, "the index is recent, and no source has changed"
    end
    return change.run {
      target = manager.name .. " index",
      reason = "only the mirror can tell whether there is news",
      run = { manager.refresh(args.given), sh(STAMP, manager.stamp, args.sources) },
      watch = args.given.changed_by ~= "packages",
      changed_if = transaction.uncounted(args.given),
      verify = manager.verify_refresh,
      expect = {
        [manager.facts.last_update] = { age = 0, sources = args.sources },
        -- A simulation against the old index says nothing, but a package that is missing stays missing.
        [manager.facts.outcome] = { moves = {} },
      },
      stale = { manager.facts.upgrades, table.unpack(manager.indexed or {}) },
    }
  end,
}

-- The age moves with the clock, so it is observed here, apart from the step that watches for a difference.
local refresh_unless_recent = operation {
  observe = function(args)
    local sources = {}
    for position, path in ipairs(args.manager.sources) do
      sources[position] = fs.lookup(path, { follow = true, detail = "sha256", tree = true })
    end
    local last = args.given.cache_time and args.manager.facts.last_update()
    return { sources = sources, last = last, index = args.manager.facts.index() }
  end,
  steps = function(args, seen)
    local sources, last = digest(seen.sources), seen.last
    local recent = last and last.sources == sources and last.age >= 0 and last.age < args.given.cache_time
    return step(refresh, { manager = args.manager, given = args.given, sources = sources, recent = recent })
  end,
}

---@param manager Manager
---@param args table
---@return Step
function index.step(manager, args)
  return step(refresh_unless_recent, { manager = manager, given = args })
end

return index
