- hosts: all
  gather_facts: false
  become: true
  vars:
    names: [api, queue, search, mailer]
  tasks:
    - file: { path: /srv/data, state: directory, mode: "0755" }
    - apt: { name: "{{ item }}" }
      loop: "{{ names }}"
    - shell: { cmd: "echo schema > /srv/data/{{ item }}.db", creates: "/srv/data/{{ item }}.db" }
      loop: "{{ names }}"
    - shell: "grep -qx {{ item }} /srv/data/registry || { echo {{ item }} >> /srv/data/registry; echo added; }"
      register: registered
      changed_when: registered.stdout == "added"
      loop: "{{ names }}"
    - systemd_service: { name: "{{ item }}", state: started, enabled: true }
      loop: "{{ names }}"
    - template: { src: service.conf.j2, dest: "/etc/{{ item }}.conf", mode: "0644" }
      register: configs
      notify: restart
      loop: "{{ names }}"
  handlers:
    - name: restart
      systemd_service: { name: "{{ item.item }}", state: restarted }
      loop: "{{ configs.results | select('changed') }}"
