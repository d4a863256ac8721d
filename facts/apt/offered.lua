local apt = require "deploy.tools.apt"

local READ = apt.SCRATCH
  .. [[pattern=$1 least=$2; set --
ask apt-cache pkgnames >"$scratch/names" || exit
while read -r name; do case $name in $pattern) set -- "$@" "$name" ;; esac; done <"$scratch/names"
[ $# != 0 ] || exit 0
ask apt-cache policy -- "$@" >"$scratch/policy" || exit
while read -r label value; do
  case $label:$value in
    *::) echo "${label%:}" ;;
    Installed:* | Candidate:*)
      [ "$value" != '(none)' ] && dpkg --compare-versions "$value" ge "$least" && enough=1 || enough=0
      echo "$value $enough" ;;
  esac
done <"$scratch/policy"]]

return fact {
  summary = "The packages that apt knows by a pattern: each one's `installed` and `candidate` version, by name.",
  details = "`is_installed_enough` and `is_candidate_enough` say whether that version is `least` or later.",
  returns = "table<string, table>",
  args = {
    { "string", name = "pattern", required = true, doc = "A name, which may hold `*`, `?` and `[...]`." },
    { "string", name = "least", default = "", doc = "A version to compare with." },
  },
  requires = "apt-cache",
  paths = apt.SETTINGS,
  command = function(pattern, least)
    return sh(READ, pattern, least)
  end,
  parse = function(out)
    local packages = {}
    for _, found in ipairs(regex.find_all([[(?m)^(\S+)\n(\S+) ([01])\n(\S+) ([01])$]], out.stdout)) do
      local package = {
        installed = found[2] ~= "(none)" and found[2] or nil,
        is_installed_enough = found[3] == "1",
        candidate = found[4] ~= "(none)" and found[4] or nil,
        is_candidate_enough = found[5] == "1",
      }
      packages[found[1]] = (package.installed or package.candidate) and package or nil
    end
    return packages
  end,
}
