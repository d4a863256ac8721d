# The steps of deploy.lua for a fresh host, with no checks. It is read from standard input.
apt-get install -y -qq curl git cron acl </dev/null
for n in 1 2 3; do groupadd "team$n"; done
for n in 1 2 3 4 5; do useradd -m -s /bin/bash "svc$n"; done

cd "$(mktemp -d)" || exit
for n in $(seq 0 39); do echo "worker_$n = $((8000 + n))"; done >app.conf
echo '# end' >>app.conf
yes 'a line of a page' | head -n 200 >page.txt

for n in $(seq 10); do
  install -d -m 755 -o svc1 -g team1 "/srv/app$n"
  install -m 640 -o svc1 -g team1 app.conf "/srv/app$n/app.conf"
  install -m 644 -o svc1 -g team1 page.txt "/srv/app$n/index.html"
  echo "OPTION_$n=on" >>/etc/environment
done
for n in 1 2 3 4 5; do
  install -m 644 -o svc1 -g team1 page.txt "/srv/app$n/robots.txt"
  ln -s /srv/app1 "/srv/current$n"
done
rm -r "$PWD"
