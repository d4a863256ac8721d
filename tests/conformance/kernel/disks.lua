return {
  slow = true,
  {
    name = "only entries that a boot can mount go into fstab",
    hosts = "guest",
    setup = [[mkfs.xfs -q -L data /dev/vda; mkdir /data /image; mount /dev/vda /data
      truncate -s 16M /srv/image; mkfs.ext4 -q /srv/image; mount -o noatime /srv/image /image
      fallocate -l 16M /swapfile; chmod 600 /swapfile; mkswap -q /swapfile
      echo '/dev/vdz /data ext4 noauto 0 0' >/etc/fstab; cp /etc/fstab /run/fstab]],
    script = [[with({ _ignore_errors = true }, function()
        server.mount { path = "/data", device = "UUID=0-0", persist = true }
        server.mount { path = "/data", device = "/dev/vda", options = "noatme", persist = true }
        server.mount { path = "/data", device = "/dev/vda", options = "pquota", persist = true }
        server.mount { path = "/later", device = "/dev/vda", fs_type = "ext4", mounted = false, persist = true }
        server.swap { device = "/srv/image", active = false, persist = true }
      end)]],
    plan = false,
    first = "failed",
    second = false,
    shows = {
      "UUID=0-0 does not exist",
      "noatme",
      "xfs takes `prjquota` only when it is mounted",
      "/dev/vda holds xfs, not ext4",
      "holds ext4, and is no swap area",
    },
    check = "cmp /run/fstab /etc/fstab\nfindmnt /data",
    steps = {
      {
        script = [[server.mount { path = "/data", device = "LABEL=data", options = "nodev,inode32", persist = true }
          server.mount { path = "/image", device = "/srv/image", options = "relatime,commit=30,errors=remount-ro,discard" }
          server.swap { device = "/swapfile", priority = 5, persist = true }]],
        plan = "will-change",
        check = [[findmnt -O nodev,inode32 /data
          findmnt -O relatime,commit=30,errors=remount-ro,discard /image
          test "$(swapon --noheadings --raw --show=NAME,PRIO)" = '/swapfile 5'
          findmnt --verify]],
      },
      {
        script = [[server.hostname { hostname = "kept" }
          server.reboot { delay = 0, reboot_timeout = 450 }]],
        setup = [[printf 'old\nkept\n' >/etc/hostname]],
        plan = false,
        second = false,
        check = [[systemctl is-system-running --wait
          test "$(uname -n)" = kept
          ! findmnt /image || exit 1
          findmnt -t xfs -O nodev,inode32 /data
          test "$(swapon --noheadings --raw --show=NAME,PRIO)" = '/swapfile 5']],
      },
    },
    remove = [[server.swap { device = "/swapfile", active = false, persist = false }]],
    check_removed = [[test -z "$(swapon --show)"
      ! grep swap /etc/fstab]],
  },
}
