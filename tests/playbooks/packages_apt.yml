- hosts: web
  become: true
  gather_facts: false
  handlers:
    - name: note
      shell: echo ran >>/srv/handled
  tasks:
    - apt: name=demo update_cache=yes
      register: first
    - name: Neither a mark nor a refresh is a change
      apt: { pkg: [lib], update_cache: true }
      notify: note
    - command: "true"
    - package: { name: lean=1.*, state: present, install_recommends: false, enablerepo: "{{ omit }}" }
    - apt: { name: "plug-*", policy_rc_d: 101 }
    - apt: { name: [plugin, "plug-b>=2.0"], state: present }
    - apt: { name: spare, state: latest, only_upgrade: true }
    - package: { name: [] }
    - apt: { name: [old, plugin, unheard-of], state: absent, purge: true }
    - apt: { autoremove: true, purge: true }
    - dpkg_selections: { name: lib, selection: hold }
    - apt: name=misspelt
      register: failure
      ignore_errors: true
    - package_facts:
    - shell: cat >/srv/results
      args:
        stdin: |
          {{ first.changed }} {{ failure.failed }} {{ 'orphan' in ansible_facts.packages }}
          {% for key in ['name', 'version', 'arch', 'category', 'source'] %}{{ packages.demo[0][key] }} {% endfor %}
