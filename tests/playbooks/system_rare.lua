return {
  slow = true,
  setup = [[cat >/etc/init.d/demo <<'END'
#!/bin/sh
### BEGIN INIT INFO
# Provides: demo
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
case $1 in
  start) touch /run/demo ;;
  stop) rm -f /run/demo ;;
  status) if [ -e /run/demo ]; then echo running; exit; else echo stopped; exit 3; fi ;;
esac
echo "$1" >>/srv/verbs
END
    chmod 755 /etc/init.d/demo
    for choice in true:5 false:9 echo:1; do
      update-alternatives --install /usr/local/bin/tool tool "/bin/${choice%:*}" "${choice#*:}"
    done
    update-alternatives --set tool /bin/true
    mkdir -p /etc/modprobe.d && printf '# blacklist new\nblacklist old\nblacklist  kept\n' >/etc/modprobe.d/own.conf
    sed -i 's/^# de_DE ISO/de_DE ISO/' /etc/locale.gen && locale-gen
    for name in never fail forced gone; do ssh-keygen -q -t ed25519 -N '' -C old -f "/srv/$name"; done
    (umask 077; echo nonsense >/srv/broken)]],
  probe = "locale -a | sed -n /_/p; update-alternatives --query tool",
}
