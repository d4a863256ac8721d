- hosts: all
  gather_facts: false
  become: true
  tasks:
    - apt: { name: [curl, git] }
    - apt: { name: [cron, acl] }
    - group: { name: "team{{ item }}" }
      with_sequence: count=3
    - user: { name: "svc{{ item }}", shell: /bin/bash }
      with_sequence: count=5
    - file: { path: "/srv/app{{ item }}", state: directory, mode: "0755", owner: svc1, group: team1 }
      with_sequence: count=10
    - template: { src: app.conf.j2, dest: "/srv/app{{ item }}/app.conf", mode: "0640", owner: svc1, group: team1 }
      with_sequence: count=10
    - copy: { src: page.txt, dest: "/srv/app{{ item }}/index.html", mode: "0644", owner: svc1, group: team1 }
      with_sequence: count=10
    - copy: { src: page.txt, dest: "/srv/app{{ item }}/robots.txt", mode: "0644", owner: svc1, group: team1 }
      with_sequence: count=5
    - lineinfile: { path: /etc/environment, line: "OPTION_{{ item }}=on", create: true }
      with_sequence: count=10
    - file: { path: "/srv/current{{ item }}", src: /srv/app1, state: link }
      with_sequence: count=5
