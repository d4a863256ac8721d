- hosts: web
  become: true
  gather_facts: false
  vars:
    one: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOkiOrtzp2X5jn3IHd65JLwUxpNcFkcIiCQ5KgCxCo4l
    two: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIB74Q2pPzEd2pGvgL0T3S2Td9ipituYenpT/L8yruwZT
  tasks:
    - name: A job
      cron: { name: nightly, user: app, minute: 5, hour: 3, job: 'backup $(date +\%F)' }
    - name: A job that was there without a name
      cron: { name: old, user: app, minute: 1, hour: 2, job: old }
    - name: A variable
      cron: { name: MAILTO, user: app, env: true, value: ops }
      register: table
    - name: A job in a file
      cron: { name: boot, cron_file: app, user: app, special_time: reboot, job: start, disabled: true }

    - name: A setting is loaded from its file
      ansible.posix.sysctl: { name: net.ipv4.ip_forward, value: true }
    - name: One is set, and not loaded
      sysctl: { name: net.ipv4.ip_default_ttl, value: 70, sysctl_set: true, reload: false, sysctl_file: /etc/sysctl.d/ttl.conf }

    - name: Keys
      ansible.posix.authorized_key: { user: app, key: "{{ one }} first\n{{ two }}", key_options: no-pty }
      register: keys_left
    - name: A server's key
      known_hosts: { path: ~app/.ssh/known_hosts, name: git.example.org, key: "git.example.org {{ one }}" }

    - name: A mount
      ansible.posix.mount: { path: /srv/cache, src: tmpfs, fstype: tmpfs, opts: "size=1m,noexec", state: mounted }
    - name: An entry alone
      mount: { path: /srv/a b, src: /dev/none, fstype: ext4, boot: false, passno: 2, state: present }
    - name: A mount goes, with its entry and its folder
      mount: { path: /srv/gone, state: absent }

    - name: The results
      copy:
        dest: /srv/results
        content: "{{ table.jobs }} {{ table.envs }} {{ keys_left.keyfile }}\n"
