-- Shell text that defines `isolated COMMAND...`, which runs it in a new network namespace. Rules that are loaded there
-- come back in the kernel's own spelling, touch no packet of the host, and end with the command.
return [[isolated() {
  for flags in -n -rn; do
    if unshare $flags true 2>/dev/null; then unshare $flags "$@"; return; fi
  done
  echo 'rules are compared in a network namespace of their own, and `unshare -n` fails here:' >&2
  unshare -n false
}
]]
