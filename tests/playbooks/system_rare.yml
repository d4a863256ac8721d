- hosts: web
  become: true
  gather_facts: false
  tasks:
    - service: { name: demo, state: started, enabled: true, use: sysvinit }
    - sysvinit: { name: demo, state: reloaded }
    - sysvinit: { name: demo, state: stopped, enabled: false }
    - service: { name: absent, state: stopped, use: sysvinit }
      register: absent
      ignore_errors: true
    - service_facts:
    - alternatives: { name: tool, path: /bin/true, state: auto }
    - alternatives: { name: tool, path: /bin/echo, state: absent }
    - kernel_blacklist: { name: "{{ item.0 }}", state: "{{ item.1 }}", blacklist_file: /etc/modprobe.d/own.conf }
      loop: [[old, absent], [kept, present], [new, present]]
    - locale_gen: { name: [de_DE], state: absent }
    - community.crypto.openssh_keypair: { path: /srv/never, size: 2048, regenerate: never }
    - community.crypto.openssh_keypair: { path: /srv/fail, size: 2048, regenerate: fail }
      register: other
      ignore_errors: true
    - community.crypto.openssh_keypair: { path: /srv/broken, type: ed25519 }
      register: broken
      ignore_errors: true
    - community.crypto.openssh_keypair: { path: /srv/broken, type: ed25519, regenerate: full_idempotence, comment: new }
    - community.crypto.openssh_keypair: { path: /srv/forced, type: ed25519, force: true, comment: new }
    - community.crypto.openssh_keypair: { path: /srv/gone, state: absent }
    - wait_for: { host: "{{ ansible_host }}", port: 22, search_regex: OpenSSH, delay: 1, connect_timeout: 9 }
    - wait_for: { path: /srv/gone, state: absent }
    - wait_for: { timeout: 1 }
    - wait_for: { port: 9, timeout: 1 }
      register: closed
      ignore_errors: true
    - pause: { prompt: Go on? }
      register: asked
    - pause: { minutes: 0, prompt: A moment }
    - reboot: { reboot_command: /sbin/reboot, test_command: "true", reboot_timeout: 120 }
      register: rebooted
    - wait_for_connection: { delay: 1, timeout: 60 }
    - copy:
        dest: /srv/results
        content: |
          {{ [absent, other, broken, closed] | map(attribute='failed') | list }} {{ absent.msg[:43] }}
          {{ services | to_json(sort_keys=true) }}
          [{{ asked.user_input }}] {{ rebooted.rebooted }} {{ rebooted.changed }}
