- hosts: web
  become: true
  gather_facts: false
  tasks:
    - command: touch /run/before
    - shell: sleep 2 && reboot
      async: 60
      poll: 0
    - wait_for_connection: { delay: 20, timeout: 120 }
    - stat: { path: /run/before }
      register: first
    - command: touch /run/before
    - reboot: { post_reboot_delay: 1, msg: Back soon }
    - stat: { path: /run/before }
      register: second
    - copy: { dest: /srv/results, content: "{{ first.stat.exists }} {{ second.stat.exists }}\n" }
