local PROBE = [[[ -d /etc/ansible/facts.d ] || exit 0
for file in /etc/ansible/facts.d/*.fact; do
  [ -e "$file" ] || continue
  printf '%s\0' "${file##*/}"
  if [ -x "$file" ]; then "$file" </dev/null; else cat "$file"; fi || exit
  printf '\0'
done]]

return fact {
  summary = "What `ansible_local` is made from: the text of each fact in `/etc/ansible/facts.d`, by its name.",
  details = "Like Ansible, it runs those that are executable, also in a plan.",
  paths = { "/etc/ansible/facts.d" },
  stable = true,
  command = function()
    return sh(PROBE)
  end,
  parse = function(out)
    local texts = {}
    for name, text in out.stdout:gmatch("([^\0]*)%.fact\0([^\0]*)\0") do
      texts[name] = text
    end
    return texts
  end,
}
