return {
  controller = [[mkdir -p files/tree/sub files/tree/empty; cd files; echo motd >motd; chmod 750 motd
    echo a >tree/a; echo b >tree/sub/b; chmod 755 tree/sub/b; ln -s a tree/link]],
  setup = [[cd /srv; echo old >old; chown daemon:adm old; chmod 640 old; echo kept >kept; echo real >real
    ln -s real linked; echo plain >plain; mkdir -p gone/below; mkfifo pipe]],
  drift = [[cd /srv; echo drift >app/conf/site.conf; chmod 777 app/conf; chown ops tree/a; ln -sfn /etc current
    echo edited >seeded; rm -r tree/sub]],
}
