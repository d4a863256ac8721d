- hosts: web
  become: true
  gather_facts: false
  tasks:
    - ping:
      register: pinged
    - timezone: { name: Europe/Berlin }
    - community.general.locale_gen: { name: de_DE }
    - community.general.alternatives: { name: tool, link: /usr/local/bin/tool, path: /bin/true, priority: 10 }
    - name: The current choice is not pinned
      alternatives: { name: chosen, path: /bin/true }
    - alternatives: { name: tool, path: /bin/false, state: present }
    - community.general.kernel_blacklist: { name: floppy }
    - community.crypto.openssh_keypair: { path: /srv/key, type: ed25519, owner: ops, mode: "0400", comment: mine }
      register: key
    - name: A key of another size is replaced
      community.crypto.openssh_keypair: { path: /srv/small, type: ecdsa, size: 384, comment: new }
      register: replaced
    - shell: (sleep 2; echo 'now ready' >/run/ready; sleep 3; touch /run/late) >/dev/null 2>&1 &
    - wait_for: { path: /run/ready, search_regex: '^now \w+$', timeout: 60 }
      register: waited
    - pause: { seconds: 4 }
      register: paused
    - stat: { path: /run/late }
      register: late
    - wait_for: { port: 9, state: stopped }
    - wait_for: { path: /run/never, timeout: 1, msg: It never came }
      register: never
      ignore_errors: true
    - copy:
        dest: /srv/results
        content: |
          {{ pinged.ping }} {{ waited.changed }} {{ waited.path }} {{ late.stat.exists }} {{ never.msg }}
          {{ paused.changed }} {{ paused.user_input }} {{ paused.delta }} {{ paused.stdout.split()[0] }}
          {% for result in [key, replaced] %}
          {{ result.type }} {{ result.size }} {{ result.filename }} {{ result.comment }} {{ result.fingerprint[:7] }}
          {{ result.public_key.split()[2:] }}
          {% endfor %}
