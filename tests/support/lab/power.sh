# Boots a host, and again whenever it reboots. Runs in the host's folder on the controller.
plug_in() {
  ip link delete "$name" 2>/dev/null
  ip netns delete "$name" 2>/dev/null
  ip netns add "$name"
  ip link add "$name" type veth peer name eth0 netns "$name"
  ip address add "$gateway/24" dev "$name"
  ip link set "$name" up
  ip -n "$name" address add "$address/24" dev eth0
  ip -n "$name" link set lo up
  ip -n "$name" link set eth0 up
  ip -n "$name" route add default via "$gateway"
  # This is the test's network namespace, which routes between its hosts.
  echo 1 >/proc/sys/net/ipv4/ip_forward
}

[ -z "$gateway" ] || plug_in
boots=0
while :; do
  boots=$((boots + 1))
  boots=$boots ${gateway:+nsenter "--net=/run/netns/$name"} setpriv --bounding-set "$dropped" sh -ec '
    mkdir -p "$cgroup/$boots"
    echo 0 >"$cgroup/$boots/cgroup.procs"
    exec unshare --pid --mount --uts --ipc --cgroup --fork --kill-child sh -e boot.sh'
  # The kernel ends a namespace's init with SIGHUP for a reboot. Anything else leaves the host off.
  [ $? = 129 ] || touch off
  rm -f pid
  [ -z "$gateway" ] || plug_in
  sleep "$downtime"
  while [ -e off ]; do sleep 0.05; done
done
