return {
  setup = [[update-alternatives --install /usr/local/bin/chosen chosen /bin/true 5
    ssh-keygen -q -t ecdsa -N '' -C old -f /srv/small && chmod 640 /srv/small.pub; mkdir -p /etc/modprobe.d]],
  drift = "rm /run/ready /run/late && chmod 644 /srv/key.pub && update-alternatives --set tool /bin/false",
  probe = "locale -a | grep _; update-alternatives --query tool; update-alternatives --query chosen",
}
