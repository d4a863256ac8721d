# Leaves BusyBox as the only userland, beside the programs that let a user in.
for program in /usr/bin/* /usr/sbin/*; do
  case ${program##*/} in
    busybox | sshd | dropbear | dropbearconvert | sudo | visudo | doas | su) ;;
    *) set -- "$@" "$program" ;;
  esac
done
busybox rm -f "$@"
for applet in $(busybox --list); do
  [ -e "/usr/bin/$applet" ] || busybox ln -s busybox "/usr/bin/$applet"
done
rm /usr/bin/rpm
sed -i 's|:/bin/bash$|:/bin/sh|' /etc/passwd
rm -rf /etc/os-release /usr/lib/os-release /etc/debian_version /etc/apt /var/lib/dpkg /usr/lib/systemd /etc/systemd
rm -f /etc/profile /root/.profile /home/*/.profile
printf '%s\n' 'ID=busybox' 'NAME=BusyBox' >/etc/os-release
