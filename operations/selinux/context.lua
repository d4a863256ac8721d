local relabel = require "operations.selinux._relabel"
local rule = require "operations.selinux._rule"
local selinux = require "deploy.tools.selinux"
local target = require "operations.selinux._target"
local types = require "operations.selinux._types"

return operation {
  summary = "Keep an SELinux file context rule present or absent, and the files that it matches labelled by it.",
  details = "It needs `semanage`. Of two such rules the later counts, so one for a whole folder is kept before those "
    .. "for paths within it. A file that another rule decides is left alone, and so is one whose type is right. "
    .. "Where SELinux is off, only the rule is kept.",
  example = [[selinux.context { target = "/srv/site(/.*)?", se_type = "httpd_sys_content_t" }]],
  subject = "target",
  args = {
    target = { "string", required = true, doc = "A regular expression for whole paths." },
    se_type = { "string", doc = "The type. With `present = false`, a rule with another type stays." },
    file_type = {
      "string",
      default = "all",
      choices = { "all", "file", "directory", "link", "socket", "pipe", "block", "character" },
      doc = "The kind of file that the rule is for.",
    },
    relabel = { "boolean", default = true, doc = "false neither looks at the files nor changes them." },
    present = { "boolean", default = true, doc = "false removes the rule, and relabels the files that have its type." },
  },
  prepare = function(args)
    target.check(args.target)
    types.check(args)
  end,
  observe = function(args, seen)
    local own = seen.rules and selinux.find_rule(seen.rules, args)
    return {
      rules = facts.selinux.contexts(),
      mode = facts.server.selinux(),
      folder = args.present and args.relabel and fs.lookup(target.folder(args.target), { follow = true }),
      type = seen.rules and types.observe(args, own and own.se_type),
    }
  end,
  owns = function(args, seen)
    local own = selinux.find_rule(seen.rules, args)
    return args.present
      and {
        kind = "selinux.context",
        id = args.file_type .. " " .. args.target,
        label = "the SELinux rule for " .. args.target,
        exists = own ~= nil,
        args = { target = args.target, file_type = args.file_type, relabel = args.relabel },
        found = own and { se_type = own.se_type },
      }
  end,
  steps = function(args, seen)
    local own, folder = selinux.find_rule(seen.rules, args), target.folder(args.target)
    local se_type = types.real_name(args, seen.type, "file") or own and own.se_type
    if not se_type then
      return nil
    elseif seen.folder and seen.folder.path ~= folder then
      refuse(
        ("%s leads to %s, and SELinux goes by the real path; write the rule for that"):format(folder, seen.folder.path)
      )
    end
    local common = { target = args.target, se_type = se_type, present = args.present }
    return {
      step(rule, merge(common, { file_type = args.file_type })),
      args.relabel and seen.mode and step(relabel, common) or nil,
    }
  end,
}
