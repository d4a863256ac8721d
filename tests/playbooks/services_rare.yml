- hosts: web
  become: true
  gather_facts: false
  tasks:
    - systemd: { name: one, masked: false, state: restarted, enabled: true, daemon-reload: true }
      register: one
    - systemd: { daemon_reexec: true }
    - systemd: { name: systemd-journald, enabled: true }
    - systemd: { name: nowhere, masked: true }
    - service: { name: three, state: restarted, daemon_reload: true, use: systemd }
    - service: { name: absent, enabled: false }
      register: absent
      ignore_errors: true
    - service: { name: nowhere, state: started }
      register: masked
      ignore_errors: true
    - service: { name: waiting, state: started, enabled: true }
    - systemd: { name: elsewhere, state: restarted }
    - hostname: { name: renamed.example.test }
      register: renamed
    - timezone: { name: Europe/Berlin }
    - copy:
        dest: /srv/results
        content: |
          {{ one.state }} {{ one.enabled }} {{ one.status.LoadState }} {{ absent.msg }} {{ masked is failed }}
          {{ renamed.name }} {{ ansible_hostname }} {{ ansible_facts.nodename }}
