-- A namespace cannot load modules, so modprobe, lsmod and Python's view of /proc/modules are stand-ins.
return {
  slow = true,
  setup = [[echo 'floppy 1 0' >/run/loaded
printf '%s\n' '#!/bin/sh' 'cat /run/loaded' >/usr/bin/lsmod
cat >/usr/bin/modprobe <<'END'
#!/bin/sh
case $1 in
  -r) sed -i "/^$2 /d" /run/loaded ;;
  -* | unknown) exit 1 ;;
  *) echo "$(echo "$1" | tr - _) 1 0" >>/run/loaded ;;
esac
echo "$*" >>/srv/calls
END
chmod +x /usr/bin/lsmod /usr/bin/modprobe
cd /usr/lib/python3/dist-packages && echo 'import stand_in' >stand_in.pth
cat >stand_in.py <<'END'
import builtins
real = open
builtins.open = lambda path, *more, **named: real("/run/loaded" if path == "/proc/modules" else path, *more, **named)
END
mkdir -p "/lib/modules/$(uname -r)" /etc/modprobe.d /etc/modules-load.d
echo kernel/fs/ext4/ext4.ko >"/lib/modules/$(uname -r)/modules.builtin"]],
}
