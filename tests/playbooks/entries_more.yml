- hosts: web
  become: true
  gather_facts: false
  vars:
    one: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOkiOrtzp2X5jn3IHd65JLwUxpNcFkcIiCQ5KgCxCo4l
    two: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIB74Q2pPzEd2pGvgL0T3S2Td9ipituYenpT/L8yruwZT
  tasks:
    - cron: { name: last, cron_file: going, state: absent }
    - cron: { name: gone, user: app, state: absent }
    - cron: { name: own, job: "true", weekday: 1 }
      become: false
    - cron: { name: own, user: nobody-at-all, job: "true" }
      ignore_errors: true
    - community.general.cronvar: { name: SHELL, value: /bin/sh }
    - cronvar: { name: PATH, value: /bin, insertafter: SHELL }
    - cronvar: { name: LANG, value: C }
      become: false

    - sysctl: { name: net.ipv4.ip_forward, state: absent }
    - sysctl: { name: net.ipv4.unknown, value: 1, sysctl_file: /etc/sysctl.d/a.conf }
      ignore_errors: true
    - sysctl: { name: net.ipv4.ip_default_ttl, value: 72, sysctl_file: /etc/sysctl.d/a.conf, ignoreerrors: true }

    - user: { name: fresh }
    - authorized_key: { user: fresh, key: "{{ http_url }}/keys", comment: fetched }
    - authorized_key: { user: app, key: "{{ one }}", path: /srv/keys, manage_dir: false, exclusive: true }
    - authorized_key: { user: root, key: "{{ two }}", path: /srv/none/keys, state: absent }
    - authorized_key: { user: app, key: "{{ lookup('file', 'absent.pub', errors='ignore') }}" }
    - authorized_key: { user: app, key: not a key }
      ignore_errors: true
    - known_hosts: { path: /srv/known, name: old.example.org, state: absent }
    - known_hosts: { path: /srv/known2, name: a.example.org, key: "b.example.org {{ one }}" }
      ignore_errors: true

    - mount: { path: /srv/to/deep, src: /srv/from, fstype: none, opts: bind, state: mounted }
    - mount: { path: /srv/brief, src: /srv/from, fstype: none, opts: bind, state: ephemeral }
      changed_when: false
    - mount: { path: /srv/again, src: /srv/from, fstype: none, opts: bind, state: ephemeral }
      ignore_errors: true
    - mount: { path: /srv/off, state: unmounted }
    - mount: { path: /srv/again, opts: nosuid, state: remounted }
    - mount: { path: none, src: /swap, fstype: swap, opts: sw, state: present }
    - mount: { path: swap, fstype: swap, state: absent }

    - community.general.pamd: "{{ item | combine({'name': 'app'}) }}"
      loop:
        - { type: session, control: optional, module_path: pam_c.so, state: absent }
        - { type: auth, control: required, module_path: pam_a.so, module_arguments: z=1, state: args_present }
        - type: auth
          control: "[success=1 default=ignore]"
          module_path: pam_b.so
          state: before
          new_type: auth
          new_control: requisite
          new_module_path: pam_d.so

    - lineinfile: { path: /srv/followed, line: b=2, backup: true }
    - ini_file: { path: /srv/link.ini, option: c, value: 3 }
