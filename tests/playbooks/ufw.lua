return {
  layers = "firewalls",
  own_network = true,
  slow = true,
  setup = "ufw allow 25/tcp; ufw allow 53 comment old; ufw deny from 10.1.0.0/16",
  drift = "ufw delete allow 60000:61000/udp; ufw default allow incoming",
  probe = "ufw status verbose; iptables -S; ip6tables -S",
}
