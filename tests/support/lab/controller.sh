# Runs first in a test's namespaces. $lab is its scratch folder and $controller its address.
mount -n -t tmpfs -o mode=755 lab /run
mkdir -p "$lab/home/.ssh" "$lab/ssh" && mkdir -m 1777 "$lab/tmp"
chmod 700 "$lab/home/.ssh"
cd "$lab"
ip link set lo up
ip address add "$controller/32" dev lo

# OpenSSH finds ~ through the password file, whatever $HOME says.
awk -F: -v OFS=: -v home="$lab/home" '$3 == 0 { $6 = home } 1' /etc/passwd >passwd
echo "127.0.0.1 localhost $(uname -n)" >hosts
mount -n --bind passwd /etc/passwd
mount -n --bind hosts /etc/hosts
mount -n --bind ssh /etc/ssh

ssh-keygen -q -t ed25519 -N '' -C user -f home/.ssh/id_ed25519
ssh-keygen -q -t ed25519 -N '' -C host -f host_key
: >home/.ssh/known_hosts
# The default key exchange costs a quarter of a second of CPU for each login.
echo 'KexAlgorithms curve25519-sha256,ecdh-sha2-nistp256,diffie-hellman-group14-sha256' >ssh/ssh_config
