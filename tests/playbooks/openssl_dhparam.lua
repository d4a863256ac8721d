return {
  slow = true,
  setup = "cd /srv; echo damaged >damaged.pem; chmod 604 damaged.pem; touch old.pem",
  drift = "chmod 666 /srv/new.pem",
  ignore = { "/srv/new.pem", "/srv/damaged.pem" },
  probe = [[for file in /srv/*.pem; do stat -c '%n %a %G' $file; openssl dhparam -in $file -text | head -n 1; done]],
}
