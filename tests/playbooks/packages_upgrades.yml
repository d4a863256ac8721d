- hosts: web
  become: true
  gather_facts: false
  tasks:
    - name: A refresh by itself removes nothing
      apt: { update_cache: true, autoremove: true }
      changed_when: false
    - apt: { autoclean: true, autoremove: true }
    - apt: { name: one, state: latest, cache_valid_time: 3600 }
    - apt: name=kept=1.0
      ignore_errors: true
    - apt: { name: high=1.0, allow_downgrade: true }
    - apt: { name: two, state: latest, dpkg_options: force-confnew }
    - apt: { name: held, state: latest, allow_change_held_packages: true }
    - apt: deb=/srv/local_1.0.deb
    - apt: { name: four=2.0, fail_on_autoremove: true }
      ignore_errors: true
    - apt: upgrade=yes
    - shell: dpkg-query -W one two three four held stray victim >/srv/safe || true
    - apt: { name: "*", state: latest }
    - apt: { upgrade: dist, force_apt_get: true }
    - apt: { name: one, upgrade: dist }
      ignore_errors: true
    - apt: { name: "nothing-*" }
      ignore_errors: true
    - apt: { name: three, state: absent, autoremove: true, purge: true }
    - apt: name=three
    - dpkg_selections: { name: held, selection: install }
    - apt: clean=yes
