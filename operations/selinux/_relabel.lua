-- The step of `selinux.context` that gives files the policy's label.
local selinux = require "deploy.tools.selinux"
local target = require "operations.selinux._target"

return operation {
  args = {
    target = { "string", required = true },
    se_type = { "string", required = true },
    present = { "boolean", required = true },
  },
  observe = function(args)
    local prefix, rest = target.split(args.target)
    return { files = facts.selinux.mislabelled(prefix, rest ~= "") }
  end,
  plan = function(args, seen)
    local paths, is_chosen = {}, {}
    for _, file in ipairs(seen.files) do
      if (args.present and file.wanted or file.has) == args.se_type and target.matches(args.target, file.path) then
        paths[#paths + 1], is_chosen[file.path] = file.path, file
      end
    end
    if not paths[1] then
      return nil
    end
    ---@param files table[]
    ---@return table[]
    local function others(files)
      local left = json.list {}
      for _, file in ipairs(files) do
        left[#left + 1] = not is_chosen[file.path] and file or nil
      end
      return left
    end
    table.sort(paths)
    local run, first = selinux.sh "restorecon -i -F -0 -f -", is_chosen[paths[1]]
    run.label, run.stdin = "restorecon", table.concat(paths, "\0") .. "\0"
    return change.update {
      target = ("the label of %s%s"):format(first.path, paths[2] and (" and of %d more"):format(#paths - 1) or ""),
      before = first.has,
      after = first.wanted,
      run = run,
      expect = { [facts.selinux.mislabelled] = others },
      stale = {},
    }
  end,
}
