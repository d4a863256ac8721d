return {
  setup = [[mkdir /srv/e
cd /srv/e
printf '#Port 22\nPort 23\n#Port 24\nUser a\n[end]\nlast' >lines
printf 'a=1\r\ncaf\351=2\r\nb=3\r\n' >crlf
printf '[one]\nhost a.example\n[two]\nhost b.example\n[three]\nhost c.example\n' >hosts
printf 'top\nmiddle\nbottom' >block
printf '\357\273\277top=1\r\n[main]\r\n;level = 1\r\nlist = a\r\nlist = b\r\n\r\n# next\r\n[old]\r\nx=1' >app.ini
printf '[peer]\nkey = a\n[peer]\nkey = b\n' >peers.ini
printf '* soft nofile 100 # few\n* hard nofile 9000\n' >limits.conf
: >empty]],
  drift = [[cd /srv/e
sed -i 's/^Port 2222/Port 1/' lines
sed -i 's/^two$/by hand/' block
chmod 666 new/deep/file
echo 'level = 9' >>app.ini]],
}
