- hosts: web
  become: true
  gather_facts: false
  tasks:
    - iptables: table=mangle flush=yes
    - iptables: chain=FORWARD policy=DROP ip_version=both
    - iptables: chain=WEB chain_management=yes
    - iptables: chain=OLD chain_management=yes state=absent
    - iptables: chain=INPUT source=10.1.0.0/16 jump=DROP state=absent
    - iptables: { table: nat, chain: OUTPUT, protocol: udp, match: udp, destination_port: 53, jump: REDIRECT, to_ports: 8600 }
    - iptables:
        chain: WEB
        protocol: tcp
        source: "!10.0.0.0/8"
        destination_ports: [80, "8000:8010"]
        syn: match
        ctstate: NEW,RELATED
        src_range: 11.0.0.1-11.0.0.9
        limit: 2/second
        limit_burst: 20
        jump: LOG
        log_prefix: "web: "
        log_level: info
        comment: it's "logged"
    - iptables: { chain: WEB, action: insert, match: state, ctstate: [ESTABLISHED], in_interface: lan, jump: ACCEPT }
    - iptables: { chain: OUTPUT, protocol: tcp, source_port: "1024:65535", uid_owner: "12", gid_owner: "!12", reject_with: tcp-reset }
    - iptables: { chain: INPUT, ip_version: ipv6, protocol: ipv6-icmp, icmp_type: echo-request, jump: ACCEPT }
