# The steps of deploy.lua for a fresh host, with no checks. It is read from standard input.
export DEBIAN_FRONTEND=noninteractive
install -d -m 755 /srv/data
for name in api queue search mailer; do
  apt-get install -y -qq "$name" </dev/null
  echo schema >"/srv/data/$name.db"
  echo "$name" >>/srv/data/registry
  systemctl enable --now "$name"
  {
    printf 'listen = %s\n' 9000 9001 9002 9003 9004 9005 9006 9007
    echo '# end'
  } >"/etc/$name.conf"
done
systemctl restart api queue search mailer
