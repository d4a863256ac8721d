- hosts: web
  become: true
  gather_facts: false
  tasks:
    - rpm_key: key=/var/repo/key.asc
    - yum_repository:
        name: local
        file: both
        description: The host's own
        baseurl: file:///var/repo
        gpgcheck: false
        gpgkey: [file:///var/repo/key.asc, file:///var/repo/other.asc]
        exclude: [a, b*]
        priority: "9"
    - yum_repository: { name: other, file: both, description: Off, baseurl: "file:///var/repo", enabled: false, gpgcheck: no }
    - yum_repository: { name: never, state: absent }
    - package: name=demo-1.0
    - yum: { name: [extra], state: installed, disablerepo: "*", enablerepo: other, update_cache: true }
    - dnf: { name: [old, lib], state: latest }
    - dnf: { name: gone, state: absent }
    - dnf: name=/var/repo/noarch/loose-1.0-1.noarch.rpm
      ignore_errors: true
    - shell: ls /opt >/srv/before_unsigned
    - dnf: { name: "*", state: latest, exclude: demo }
    - package_facts: manager=rpm
    - shell: cat >/srv/results
      args:
        stdin: "{{ (ansible_facts.packages.stale + packages.old + packages['gpg-pubkey']) | to_json(sort_keys=true) }}"
