# A host is itself an overlay, which cannot hold another, and it has no control groups or limits to hand out.
printf '%s\n' '[storage]' 'driver = "vfs"' 'runroot = "/run/containers/storage"' \
  'graphroot = "/var/lib/containers/storage"' >/etc/containers/storage.conf
printf '%s\n' '[containers]' 'cgroups = "disabled"' 'netns = "host"' 'default_sysctls = []' 'default_ulimits = []' \
  'keyring = false' '[engine]' 'cgroup_manager = "cgroupfs"' 'events_logger = "none"' >/etc/containers/containers.conf
