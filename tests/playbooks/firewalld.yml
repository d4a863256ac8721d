- hosts: web
  become: true
  gather_facts: false
  tasks:
    - firewalld: service=http state=enabled permanent=yes immediate=yes
    - firewalld: port=2379-2381/tcp zone=internal state=enabled permanent=yes
    - firewalld: service=mdns zone=internal state=disabled
    - firewalld: source=10.42.0.0/16 zone=internal state=enabled permanent=yes immediate=yes
    - firewalld: interface=lan zone=internal state=enabled permanent=yes immediate=yes
    - firewalld: masquerade=no zone=internal state=disabled
    - firewalld: { rich_rule: rule family=ipv4 source address=10.0.0.0/8 service name=ftp accept, state: enabled }
    - firewalld: zone=office state=present permanent=yes
    - firewalld: zone=office target=DROP state=present permanent=yes
