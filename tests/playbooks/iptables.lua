return {
  layers = "firewall",
  own_network = true,
  slow = true,
  setup = "iptables -N OLD; iptables -A INPUT -s 10.1.0.0/16 -j DROP; iptables -t mangle -A OUTPUT -j ACCEPT",
  drift = "iptables -t nat -F; iptables -P FORWARD ACCEPT; iptables -t mangle -A INPUT -j ACCEPT",
  probe = "for table in filter nat mangle; do iptables -t $table -S; done; ip6tables -S",
}
