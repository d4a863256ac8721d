- hosts: web
  become: true
  gather_facts: false
  tasks:
    - ufw: rule=allow port=ssh proto=tcp comment="for logins" log=yes
    - ufw: { state: enabled, direction: incoming, policy: reject, logging: medium }
    - ufw: rule=allow port=60000:61000 proto=udp
    - name: A rule without a comment loses the one that it has
      ufw: rule=allow port=domain
    - ufw: rule=allow port=25 proto=tcp delete=yes
    - ufw: { rule: deny, src: 10.2.0.0/16, insert: 2 }
    - ufw: { rule: limit, interface: lan, direction: in, to: "fd00::/64", from_port: 99 }
    - ufw: { rule: allow, name: OpenSSH, interface_out: lan }
    - ufw: { rule: allow, route: true, interface_in: lan, interface_out: wan, logging: on }
    - ufw: state=reloaded
